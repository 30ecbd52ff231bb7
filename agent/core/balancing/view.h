/* What this agent believes of the peers that its bit vectors stand for. In a large pool that is a
 * bounded window on the members, which moves on a little at each decision. */
#pragma once

#include "core/balancing/pace.h"

#define VIEW_PEERS 64

/* Zero is empty. */
typedef struct {
    const member *peers[VIEW_PEERS];
    uint32_t count;
    uint32_t next_position; /* among the members */
    uint32_t next_bit;
} view;

void view_fill(view *self, const context *core);
void view_rotate(view *self, const context *core);

/* The chance that a slot there is free now: its last report, fading with age. */
double view_chance_free(const context *core, const member *peer, double task_s);

/* How many others want it. */
double view_rivals(const context *core, const member *peer, bool asked);
