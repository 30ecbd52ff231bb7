#include "daemon/mesh/peer_link.h"

#include "core/base/limits.h"

#define STUCK_US (2 * SECOND)
#define UNUSED_US (30 * SECOND)
#define BACKLOG_BYTES MAX_MESSAGE_BYTES

/* A connection whose data goes unacknowledged for this long is dropped. Otherwise TCP's back-off
 * would keep a healed partition apart for minutes. */
#define RETRANSMIT_MS 4000

struct mesh_link {
    loop *loop;
    zsock_t *socket;
    loop_watch *watch; /* while there is a backlog */
    GQueue backlog;
    size_t backlog_bytes;
    int64_t stuck_us;
    int64_t used_us;
    zsock_t *monitor;
    loop_watch *monitor_watch;
    link_state state;
};

/* An undrained monitor would freeze ZeroMQ's I/O thread. */
static void on_monitor(void *data)
{
    mesh_link *self = data;
    while (zsock_events(self->monitor) & ZMQ_POLLIN) {
        zmsg_t *event = zmsg_recv(self->monitor);
        self->state = LINK_REFUSED;
        zmsg_destroy(&event);
    }
}

static void monitor(mesh_link *self)
{
    static unsigned serial;
    g_autofree char *endpoint = g_strdup_printf("inproc://link-%u", serial++);
    zmq_socket_monitor(zsock_resolve(self->socket), endpoint,
                       ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
    self->monitor = zsock_new(ZMQ_PAIR);
    zsock_connect(self->monitor, "%s", endpoint);
    self->monitor_watch = loop_add(self->loop, zsock_fd(self->monitor), on_monitor, self);
    on_monitor(self);
}

static void stop_monitoring(mesh_link *self)
{
    if (!self->monitor)
        return;
    zmq_socket_monitor(zsock_resolve(self->socket), NULL, 0);
    loop_remove(self->monitor_watch);
    zsock_destroy(&self->monitor);
}

mesh_link *link_new(loop *loop, const auth *auth, const char *address, bool reports_handshakes)
{
    mesh_link *self = g_new(mesh_link, 1);
    *self = (mesh_link){.loop = loop, .socket = zsock_new(ZMQ_DEALER), .used_us = clock_now_us()};
    auth_guard_client(auth, self->socket);
    zsock_set_immediate(self->socket, 1);
    zsock_set_ipv6(self->socket, address[0] == '[');
    zsock_set_reconnect_ivl(self->socket, 20);
    zsock_set_reconnect_ivl_max(self->socket, 200);
    zsock_set_tcp_maxrt(self->socket, RETRANSMIT_MS);
    if (reports_handshakes)
        monitor(self);
    zsock_connect(self->socket, "tcp://%s", address);
    return self;
}

void link_destroy(mesh_link *self)
{
    stop_monitoring(self);
    loop_remove(self->watch);
    zsock_destroy(&self->socket);
    g_queue_clear_full(&self->backlog, (GDestroyNotify)g_bytes_unref);
    g_free(self);
}

static bool try_send(mesh_link *self, GBytes *frame)
{
    if (zmq_send(zsock_resolve(self->socket), g_bytes_get_data(frame, NULL),
                 g_bytes_get_size(frame), ZMQ_DONTWAIT) < 0)
        return false;
    self->state = LINK_UP;
    stop_monitoring(self);
    return true;
}

static void flush(void *data)
{
    mesh_link *self = data;
    while (self->backlog.length && zsock_events(self->socket) & ZMQ_POLLOUT &&
           try_send(self, self->backlog.head->data)) {
        g_autoptr(GBytes) sent = g_queue_pop_head(&self->backlog);
        self->backlog_bytes -= g_bytes_get_size(sent);
    }
    if (!self->backlog.length)
        g_clear_pointer(&self->watch, loop_remove);
}

void link_send(mesh_link *self, GBytes *frame)
{
    self->used_us = clock_now_us();
    if ((!self->backlog.length && try_send(self, frame)) || self->backlog_bytes > BACKLOG_BYTES) {
        g_bytes_unref(frame);
        return;
    }
    if (!self->watch) {
        self->watch = loop_add(self->loop, zsock_fd(self->socket), flush, self);
        self->stuck_us = self->used_us;
    }
    self->backlog_bytes += g_bytes_get_size(frame);
    g_queue_push_tail(&self->backlog, frame);
    flush(self);
}

static bool is_stuck(const mesh_link *self, int64_t now_us)
{
    return self->backlog.length && now_us >= self->stuck_us + STUCK_US;
}

bool link_is_spent(const mesh_link *self, int64_t now_us)
{
    return is_stuck(self, now_us) || now_us >= self->used_us + UNUSED_US;
}

link_state link_diagnose(const mesh_link *self, int64_t now_us)
{
    return self->state != LINK_REFUSED && is_stuck(self, now_us) ? LINK_SILENT : self->state;
}
