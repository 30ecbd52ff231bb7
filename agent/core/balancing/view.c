#include "core/balancing/view.h"

static bool shows(const view *self, const member *peer)
{
    for (uint32_t i = 0; i < self->count; i++)
        if (self->peers[i]->member == peer)
            return true;
    return false;
}

/* Each agent starts from a place of its own, or all would look at the pool's first members. */
static void swap(view *self, contacts *all)
{
    const context *core = all->context;
    uint32_t position = 1 + (uint32_t)((rng_mix(core->id) + self->next_position++) % self->known);
    const member *next = members_at(core->members, position);
    if (member_takes_tasks(next) && !shows(self, next))
        self->peers[self->next_bit++ % VIEW_PEERS] = contacts_ensure(all, next);
}

void view_update(view *self, contacts *all, uint32_t swaps)
{
    const members *pool = all->context->members;
    uint32_t joined = members_count(pool) - 1 - self->known;
    self->known += joined;
    for (; self->count < MIN(self->known, VIEW_PEERS); self->count++)
        self->peers[self->count] = contacts_ensure(all, members_at(pool, self->count + 1));
    for (uint32_t i = 0; self->known > VIEW_PEERS && i < MIN(swaps + joined, VIEW_PEERS); i++)
        swap(self, all);
}
