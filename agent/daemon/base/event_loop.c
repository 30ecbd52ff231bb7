#include "daemon/base/event_loop.h"

#include <unistd.h>

/* The kernel's time-outs stop in suspend, and our deadlines do not. */
#define MOST_WAIT_MS 1000

struct loop {
    int epoll;
    GPtrArray *removed; /* watches to which this turn's events may still point */
    bool stopping;
};

struct loop_watch {
    loop *loop;
    int fd;
    loop_handler handler;
    void *data;
    gboolean writable;
};

loop *loop_new(void)
{
    loop *self = g_new(loop, 1);
    *self = (loop){.epoll = epoll_create1(EPOLL_CLOEXEC),
                   .removed = g_ptr_array_new_with_free_func(g_free)};
    g_assert(self->epoll >= 0);
    return self;
}

void loop_destroy(loop *self)
{
    if (!self)
        return;
    close(self->epoll);
    g_ptr_array_unref(self->removed);
    g_free(self);
}

void loop_stop(loop *self)
{
    self->stopping = true;
}

bool loop_is_stopping(const loop *self)
{
    return self->stopping;
}

static void control(loop_watch *watch, int operation)
{
    struct epoll_event wanted = {.events = EPOLLIN | (watch->writable ? EPOLLOUT : 0),
                                 .data = {.ptr = watch}};
    epoll_ctl(watch->loop->epoll, operation, watch->fd, &wanted);
}

loop_watch *loop_add(loop *self, int fd, loop_handler handler, void *data)
{
    loop_watch *watch = g_new(loop_watch, 1);
    *watch =
        (loop_watch){.loop = self, .fd = fd, .handler = handler, .data = data, .writable = FALSE};
    control(watch, EPOLL_CTL_ADD);
    return watch;
}

void loop_want_writable(loop_watch *watch, gboolean wanted)
{
    if (watch->writable == wanted)
        return;
    watch->writable = wanted;
    control(watch, EPOLL_CTL_MOD);
}

void loop_remove(loop_watch *watch)
{
    if (!watch)
        return;
    control(watch, EPOLL_CTL_DEL);
    watch->handler = NULL;
    g_ptr_array_add(watch->loop->removed, watch);
}

void loop_turn(loop *self, int64_t until_us)
{
    struct epoll_event ready[64];
    int count = epoll_wait(self->epoll, ready, G_N_ELEMENTS(ready),
                           clock_timeout_ms(until_us, MOST_WAIT_MS));
    for (int i = 0; i < count; i++) {
        const loop_watch *watch = ready[i].data.ptr;
        if (watch->handler)
            watch->handler(watch->data);
    }
    g_ptr_array_set_size(self->removed, 0);
}
