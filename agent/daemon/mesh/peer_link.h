/* A send-only connection to one address. Frames wait briefly for it to come up, and are otherwise
 * dropped: whoever needs one to arrive sends it again. */
#pragma once

#include "daemon/mesh/auth.h"

typedef struct mesh_link mesh_link;

/* A `curious` link watches its handshakes, at the cost of two more sockets. */
mesh_link *link_new(loop *loop, const auth *auth, const char *address, bool curious);
void link_destroy(mesh_link *self);

/* Takes the frame. */
void link_send(mesh_link *self, GBytes *frame);

/* It is unused, or stuck. ZeroMQ never redials after a protocol error, so a new link must. */
bool link_is_spent(const mesh_link *self, int64_t now_us);

typedef enum {
    LINK_UNKNOWN,
    LINK_UP,
    LINK_SILENT,  /* nothing takes the connection */
    LINK_REFUSED, /* something takes it, and the handshake fails */
} link_state;

link_state link_diagnose(const mesh_link *self, int64_t now_us);
