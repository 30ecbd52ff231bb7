/* The forecast that a job's sample gives, in words. */
#pragma once

#include <control.pb-c.h>

/* Describes the forecast for the tasks that still wait. For g_free; empty if there is no
 * forecast. */
char *forecast_describe(const JobStatus *job);

/* Prints the forecast on stderr once the sample is over, and says how to go on. */
void forecast_announce(const JobStatus *job);
