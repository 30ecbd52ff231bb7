/* The machine's owner comes first: what this agent withholds from the pool, and for how long. */
#pragma once

#include "core/membership/gossip.h"

typedef struct {
    context *context;
    gossip *gossip;
    double crowded; /* cores, smoothed */
    int64_t sampled_us;
    int64_t away_until_us;
} courtesy;

courtesy courtesy_new(context *context, gossip *gossip);

/* `cores` is the mean since the last call. One slot is always left on offer. */
void courtesy_on_crowded(courtesy *self, double cores);

/* A time that has passed brings it back. */
void courtesy_go_away(courtesy *self, int64_t until_us);

void courtesy_tick(courtesy *self);
