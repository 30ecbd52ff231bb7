/* What a sample foretells, in words. */
#pragma once

#include <control.pb-c.h>

/* Of the tasks that the job still owes. For g_free; empty if there is no telling. */
char *forecast_describe(const JobStatus *job);

/* On stderr, once the sample is over, with how to go on. */
void forecast_announce(const JobStatus *job);
