/* The few members that an agent watches and gossips with.
 *
 * One is the next by id, so that every agent is watched and the pool is connected. The others are
 * those that hash best with this agent: as good as random, so an update crosses a pool of n in
 * about log n hops, and they stay the same while others come and go. */
#pragma once

#include "core/base/context.h"

#define NEIGHBOURS 3

typedef struct {
    const member *member;
    int64_t since_us;
} neighbour;

/* Zero is none. */
typedef struct {
    neighbour at[NEIGHBOURS];
    uint32_t count;
    uint64_t revision; /* of the members, when these were chosen */
} neighbours;

void neighbours_choose(neighbours *self, const context *core);
