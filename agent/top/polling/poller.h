/* Reads snapshots again and again in a thread of its own, so that keys work while an agent
 * hangs. */
#pragma once

#include "top/polling/pool_snapshot.h"

typedef struct poller poller;

/* The poller alone uses the client from now on. With an interval of 0 the poller chooses one to
 * suit the pool's size. */
poller *poller_new(client *agent, int64_t interval_us);
void poller_destroy(poller *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(poller, poller_destroy)

/* A query that differs from the last is read at once. */
void poller_ask(poller *self, const query *asked);

/* A descriptor that is readable when there is a new snapshot. */
int poller_wake_fd(const poller *self);

/* The latest snapshot, for pool_snapshot_destroy; NULL if there has been none since the last
 * call. */
pool_snapshot *poller_take(poller *self);
