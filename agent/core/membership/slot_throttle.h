/* The machine's owner comes first: what this agent withholds from the pool, and for how long. */
#pragma once

#include "core/membership/gossip.h"

typedef struct {
    context *context;
    gossip *gossip;
    double crowded; /* the cores that other work uses, smoothed */
    int64_t sampled_us;
    int64_t away_until_us;
} slot_throttle;

slot_throttle slot_throttle_new(context *context, gossip *gossip);

/* `cores` is the mean since the last call. One slot is always left on offer. */
void slot_throttle_on_external_load(slot_throttle *self, double cores);

/* The agent starts no task before `until_us`. A time that has passed brings the agent back. */
void slot_throttle_go_away(slot_throttle *self, int64_t until_us);

void slot_throttle_tick(slot_throttle *self);
