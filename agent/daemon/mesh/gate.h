/* CURVE with one key pair for the whole pool, in both roles, and the handler that admits only it.
 * Without a handler ZeroMQ admits any key, so the gate opens before any socket and closes last. */
#pragma once

#include "common/base/key.h"
#include "daemon/base/loop.h"

#include <czmq.h>

typedef struct gate gate;

gate *gate_new(loop *loop, const pool_key *key);
void gate_destroy(gate *self);

/* Before the socket binds or connects. */
void gate_guard_server(const gate *self, zsock_t *socket);
void gate_guard_client(const gate *self, zsock_t *socket);
