/* A send-only connection to one address. Frames wait briefly for the connection to come up, and are
 * otherwise dropped. A sender that needs a frame to arrive must send it again. */
#pragma once

#include "daemon/mesh/auth.h"

typedef struct mesh_link mesh_link;

/* To report its handshakes costs a link two more sockets. */
mesh_link *link_new(loop *loop, const auth *auth, const char *address, bool reports_handshakes);
void link_destroy(mesh_link *self);

/* Takes the frame. */
void link_send(mesh_link *self, GBytes *frame);

/* Whether the link is unused or stuck, and should be destroyed. ZeroMQ never redials after a
 * protocol error, so only a new link can. */
bool link_is_spent(const mesh_link *self, int64_t now_us);

typedef enum {
    LINK_UNKNOWN,
    LINK_UP,
    LINK_SILENT,  /* nothing accepts the connection */
    LINK_REFUSED, /* the connection is accepted, but the handshake fails */
} link_state;

link_state link_diagnose(const mesh_link *self, int64_t now_us);
