/* This machine's agent, through which the hosts come to know each other. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

typedef void (*agent_stopper)(const char *root, GError **error);

/* Sees that the agent of that state directory is up and faces the network. `slots` is its --slots,
 * or NULL for a guest on a laptop and a worker elsewhere. One that listens on loopback is ended
 * with `stop`, and started again. Returns the key's text, for g_free. */
char *local_agent_open(const char *root, uint32_t port, const char *slots, agent_stopper stop,
                       GError **error);

/* Returns once it and the agent at that address are of one pool; or says which port is closed. */
bool local_agent_meet(const char *root, const char *address, GError **error);
