/* CURVE with one key pair for the whole pool, used by clients and servers alike, and the handler
 * that admits only that key. Without a handler ZeroMQ admits any key, so the auth must be made
 * before any socket and destroyed after the last. */
#pragma once

#include "common/base/pool_key.h"
#include "daemon/base/event_loop.h"

#include <czmq.h>

typedef struct auth auth;

auth *auth_new(loop *loop, const pool_key *key);
void auth_destroy(auth *self);

/* Call these before the socket binds or connects. */
void auth_guard_server(const auth *self, zsock_t *socket);
void auth_guard_client(const auth *self, zsock_t *socket);
