/* The agents that a pool has or once had. Results know agents by name, so an agent that was wiped
 * and came back counts once. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    uint32_t index;
    char *name;
    uint64_t id;     /* of the latest agent with this name; 0 if the pool has forgotten it */
    uint32_t slots;  /* 0 for a guest, and if it is forgotten */
    double slowness; /* as the agent last reported it */
    bool answered;
    /* How far the agent's clock is ahead of this machine's; 0 unless the agent answered and the
     * difference is certain. */
    int64_t ahead_us;
} agent_info;

typedef struct agent_index agent_index;

/* Asks each agent that is up for the time. */
agent_index *agent_index_add_listing(client *agent, GError **error);
void agent_index_destroy(agent_index *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(agent_index, agent_index_destroy)

/* The agents that the pool lists come first, in the order of their names. */
uint32_t agent_index_count(const agent_index *self);
const agent_info *agent_index_at(const agent_index *self, uint32_t index);

/* Adds an agent with this name if there is none. */
const agent_info *agent_index_named(agent_index *self, const char *name);

/* NULL if no agent has this id. */
const agent_info *agent_index_find(const agent_index *self, uint64_t id);
