/* Reads the news again and again in a thread of its own, so that keys work while an agent hangs. */
#pragma once

#include "top/polling/pool_snapshot.h"

typedef struct poller poller;

/* It alone uses the client from now on. With an interval of 0 it chooses one for the pool's size.
 */
poller *poller_new(client *agent, int64_t interval_us);
void poller_destroy(poller *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(poller, poller_destroy)

/* A query that differs from the last is read at once. */
void poller_ask(poller *self, const query *asked);

/* Readable when there is news. */
int poller_wake_fd(const poller *self);

/* The latest, for pool_snapshot_destroy; NULL if there has been none since the last call. */
pool_snapshot *poller_take(poller *self);
