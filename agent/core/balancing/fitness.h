/* What it would cost to ask exactly one set of peers. Lee's three terms, all in seconds. */
#pragma once

#include "core/balancing/view.h"

typedef uint64_t bit_vector;

typedef struct {
    double task_s;
    double free_slots; /* sampled from the belief, so that agents do not all herd on one peer */
    double rate;       /* tasks a second that it would take from us once busy */
} prospect;

typedef struct {
    prospect prospects[VIEW_PEERS]; /* a bit each */
    bit_vector eligible;
    uint8_t fastest_first[VIEW_PEERS];
    uint32_t eligible_count;
    double waiting;
    double standing_rate; /* of this agent, and of the peers where requests stand already */
    double standing_slots;
    uint32_t most_bits;
} outlook;

typedef struct {
    double tmpt_s; /* processing the requests */
    double tmtt_s; /* their travel */
    double ttpt_s; /* until the waiting tasks have finished, summed over them */
} cost;

/* Call once the prospects are filled in. */
void fitness_prepare(outlook *self);

cost fitness_cost(const outlook *self, bit_vector asked);

static inline double cost_total_s(cost terms)
{
    return terms.tmpt_s + terms.tmtt_s + terms.ttpt_s;
}
