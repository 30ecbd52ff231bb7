#include "core/membership/slot_throttle.h"

#include "core/base/smoothing.h"

#include <math.h>

/* One busy core costs a slot after 12 s: a page that loads or a file that compiles costs none. */
#define MEMORY_S 10.0

/* Each change is gossiped to the whole pool, so a load between two numbers must not flap. */
#define SLACK_CORES 0.7

slot_throttle slot_throttle_new(context *context, gossip *gossip)
{
    return (slot_throttle){.context = context, .gossip = gossip, .sampled_us = context->now_us};
}

void slot_throttle_on_external_load(slot_throttle *self, double cores)
{
    double elapsed_s = seconds_of(self->context->now_us - self->sampled_us);
    self->sampled_us = self->context->now_us;
    self->crowded = smooth(self->crowded, cores, 1 - exp(-elapsed_s / MEMORY_S));

    Member me = *members_self(self->context->members)->info;
    uint32_t withheld = (uint32_t)fmin(round(self->crowded), MAX(me.capacity->cpus, 1) - 1);
    if (withheld == me.withheld || fabs(self->crowded - me.withheld) < SLACK_CORES)
        return;
    me.withheld = withheld;
    gossip_announce(self->gossip, me);
}

void slot_throttle_go_away(slot_throttle *self, int64_t until_us)
{
    self->away_until_us = until_us;
    slot_throttle_tick(self);
}

void slot_throttle_tick(slot_throttle *self)
{
    const Member *me = members_self(self->context->members)->info;
    bool away = self->away_until_us && !context_due(self->context, self->away_until_us);
    if (away == me->away)
        return;
    Member changed = *me;
    changed.away = away;
    gossip_announce(self->gossip, changed);
}
