/* Estimates what the rest of a job will take, from the job's tasks that have succeeded. */
#pragma once

#include "core/node_state_machine.h"

#include <control.pb-c.h>

/* Assumes the slots that run the job now, according to the status's shares. If no slot does, it
 * assumes all the slots that could. The forecast has no slots if no estimate can be made. */
SampleForecast estimate_job(const node *node, const job *job, const JobStatus *status);
