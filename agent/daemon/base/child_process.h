/* Starts one of Shoal's own programs, with a socket to the agent as its descriptor 3. The child has
 * a session of its own, so a signal to the agent's process group does not reach the child. */
#pragma once

#include "daemon/base/socket_channel.h"

typedef struct {
    char **argv;
    char **environment;
    int lent;   /* becomes the child's descriptor 4; -1 for none */
    bool quiet; /* the child's stderr is discarded */
} child;

/* NULL, with errno set, on failure. */
channel *child_start(loop *loop, const child *wanted, channel_handler handler, void *data,
                     GPid *pid);
