/* Whether peers can dial this agent. Each connection carries messages one way, so an agent that can
 * dial but cannot be dialled hears nothing. */
#pragma once

#include "daemon/agent.h"

/* For an agent that listens on all its addresses and was told none to advertise: one that faces a
 * peer, if the present one faces none. `newcomer`, which may be NULL, is about to be a peer.
 * For g_free; NULL to stay. */
char *reach_better_address(const agent *host, const char *newcomer);

/* What to tell the user if a peer takes this agent's messages and none come back. For g_free. */
char *reach_trouble(const agent *host);
