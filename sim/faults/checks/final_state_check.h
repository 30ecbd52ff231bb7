/* The state in which a pool must come to rest once its faults have healed. */
#pragma once

#include "sim/faults/checks/ground_truth.h"

typedef struct {
    int promise; /* 0 if nothing is wanting */
    const char *reason;
} shortfall;

/* The first thing that is not yet so: every job is over and can be found from any agent, its
 * results and output are on a majority, its keepers are mended, and nothing is left behind. */
shortfall final_state_check_shortfall(const ground_truth *facts, uint32_t checkpoint_entries);
