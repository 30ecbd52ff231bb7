/* A job as users see it: how far it is, why it waits, and what it would not survive. */
#pragma once

#include "core/node_state_machine.h"

#include <control.pb-c.h>

/* For wire_free. */
JobStatus *describe_job(const node *node, const replica *copy, const job *job);

/* The names of the agents that had a copy of the log and are not up, for g_free. May be empty. */
char *describe_missing_keepers(const members *all, log_id log);

/* Says why the job's state is not known. For g_free. */
char *describe_wait_for_keepers(const job *job, const Keepers *keepers, const members *all);
