/* What the rest of a job will take, from the tasks of it that have succeeded. */
#pragma once

#include "core/node_state_machine.h"

#include <control.pb-c.h>

/* On the slots that run it now, by the status's shares, or if none does, on all that could. It has
 * no slots if there is no telling. */
SampleForecast estimate_job(const node *node, const job *job, const JobStatus *status);
