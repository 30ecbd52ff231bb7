/* Starts one of Shoal's own programs, with a socket to the agent as its descriptor 3. It is in a
 * session of its own, so that what stops or kills the agent's group leaves it alone. */
#pragma once

#include "daemon/base/socket_channel.h"

typedef struct {
    char **argv;
    char **environment;
    int lent;   /* becomes its descriptor 4, unless it is -1 */
    bool quiet; /* its stderr goes nowhere */
} child;

/* NULL, with errno set, on failure. */
channel *child_start(loop *loop, const child *wanted, channel_handler handler, void *data,
                     GPid *pid);
