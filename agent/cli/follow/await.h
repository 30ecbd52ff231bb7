/* Waits for jobs without printing their output. */
#pragma once

#include "cli/client/client.h"

#include <stdio.h>

/* Delivers its files, says how it ended, and returns its exit status. `joblog` may be NULL. */
int await_job(client *agent, const JobRef *job, FILE *joblog, GError **error);

/* Of JobStatus: the jobs that the plan relies on, less any that have been removed. NULL on error.
 */
GPtrArray *await_list_relied_on(client *agent, const Plan *plan, GError **error);

/* Waits for those, and returns the highest exit status. */
int await_relied_on(client *agent, const Plan *plan, GError **error);
