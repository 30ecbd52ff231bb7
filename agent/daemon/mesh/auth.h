/* CURVE with one key pair for the whole pool, in both roles, and the handler that admits only it.
 * Without a handler ZeroMQ admits any key, so the gate opens before any socket and closes last. */
#pragma once

#include "common/base/pool_key.h"
#include "daemon/base/event_loop.h"

#include <czmq.h>

typedef struct auth auth;

auth *auth_new(loop *loop, const pool_key *key);
void auth_destroy(auth *self);

/* Before the socket binds or connects. */
void auth_guard_server(const auth *self, zsock_t *socket);
void auth_guard_client(const auth *self, zsock_t *socket);
