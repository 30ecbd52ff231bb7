/* Whether peers can dial this agent. Each connection carries messages one way, so an agent that can
 * dial but cannot be dialled hears nothing. */
#pragma once

#include "core/base/members.h"
#include "daemon/mesh/mesh.h"
#include "daemon/options/options.h"

typedef struct {
    const agent_options *options;
    const members *members;
    const mesh *mesh;
    int64_t started_us;
} reachability_view;

/* Returns an address of this host that faces a peer, if the advertised address faces none. Applies
 * only to an agent that listens on all its addresses and was given no --advertise. `newcomer`,
 * which may be NULL, is about to be a peer. For g_free; NULL to keep the present address. */
char *reachability_better_address(const reachability_view *view, const char *newcomer);

/* What to tell the user if a peer takes this agent's messages and none come back. For g_free. */
char *reachability_trouble(const reachability_view *view);
