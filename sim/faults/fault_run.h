/* One seeded run: a pool, its users, a storm of faults, and the calm in which all must end well. */
#pragma once

#include "sim/faults/recording/run_trace.h"

/* Returns the first promise that was broken, and how, for g_free; NULL if all held. Adds to
 * `counts`. */
char *fault_run_play(uint64_t seed, trace_level level, uint64_t counts[COUNTS]);

/* The same run, for a report. */
report_data *fault_run_report_data(uint64_t seed);
