#include "core/balancing/view.h"

#include "core/base/smoothing.h"

#include <math.h>

#define ROTATED_PEERS 2
#define USUAL_CHANCE_FREE 0.4

static bool shows(const view *self, const member *peer)
{
    for (uint32_t i = 0; i < self->count; i++)
        if (self->peers[i] == peer)
            return true;
    return false;
}

void view_fill(view *self, const context *core)
{
    for (; self->count < MIN(members_count(core->members) - 1, VIEW_PEERS); self->count++)
        self->peers[self->count] = members_at(core->members, self->count + 1);
}

void view_rotate(view *self, const context *core)
{
    uint32_t others = members_count(core->members) - 1;
    for (int i = 0; others > VIEW_PEERS && i < ROTATED_PEERS; i++) {
        const member *next =
            members_at(core->members, 1 + (uint32_t)((core->id + self->next_position++) % others));
        if (member_is_working(next) && !shows(self, next))
            self->peers[self->next_bit++ % VIEW_PEERS] = next;
    }
}

double view_chance_free(const context *core, const member *peer, double task_s)
{
    if (peer->id == core->id)
        return core->load.free > 0;
    double age_s = seconds_of(core->now_us - peer->heard_us);
    return smooth(USUAL_CHANCE_FREE, peer->load.free > 0, exp(-age_s / task_s));
}

double view_rivals(const context *core, const member *peer, bool asked)
{
    uint32_t wanted = (peer->id == core->id ? core->load : peer->load).wanted;
    return wanted - (asked && wanted);
}
