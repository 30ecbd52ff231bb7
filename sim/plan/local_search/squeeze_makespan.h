/* The local search of `best`: tries to squeeze every load under a target just below the record. */
#pragma once

#include "sim/plan/local_search/placement_shortlist.h"
#include "sim/plan/search_budget.h"

/* What a search carries from one run to the next. */
typedef struct {
    uint32_t *assignment; /* where the search stands, which may be worse than the record */
    double *fines;        /* for each machine; the relaxation's weights are a good start */
    rng random;
} squeeze_state;

/* Searches a shortlist of this shape, and replaces `best` with any shorter assignment that it
 * finds. Stops early if it meets the relaxation's bound. */
void squeeze_run(const problem *batch, const relaxation *relaxed, shortlist_shape shape,
                 squeeze_state *state, budget *allowed, uint32_t *best);
