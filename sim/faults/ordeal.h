/* One seeded run: a pool, its users, a storm of faults, and the calm in which all must end well. */
#pragma once

#include "sim/faults/recording/journal.h"

/* The first promise that was broken, and how, for g_free; NULL if all held. Adds to `counts`. */
char *ordeal_run(uint64_t seed, trace_level level, uint64_t counts[COUNTS]);

/* The same run, for a report. */
chronicle *ordeal_chronicle(uint64_t seed);
