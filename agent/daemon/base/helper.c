#include "daemon/base/helper.h"

#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    void (*work)(void *data);
    void (*done)(void *data);
    void *data;
} chore;

struct helper {
    GThreadPool *thread;
    GAsyncQueue *finished;
    int bell;
    loop_watch *watch;
};

static void run(void *data, void *owner)
{
    helper *self = owner;
    chore *task = data;
    task->work(task->data);
    g_async_queue_push(self->finished, task);
    eventfd_write(self->bell, 1);
}

static void on_bell(void *data)
{
    helper *self = data;
    eventfd_t count = 0;
    eventfd_read(self->bell, &count);
    for (chore *task = NULL; (task = g_async_queue_try_pop(self->finished)); g_free(task))
        task->done(task->data);
}

helper *helper_new(loop *loop, int threads)
{
    helper *self = g_new(helper, 1);
    *self = (helper){g_thread_pool_new(run, self, threads, threads == 1, NULL), g_async_queue_new(),
                     .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    self->watch = loop_add(loop, self->bell, on_bell, self);
    return self;
}

void helper_destroy(helper *self)
{
    if (!self)
        return;
    g_thread_pool_free(self->thread, FALSE, TRUE);
    on_bell(self);
    loop_remove(self->watch);
    close(self->bell);
    g_async_queue_unref(self->finished);
    g_free(self);
}

void helper_do(helper *self, void (*work)(void *data), void (*done)(void *data), void *data)
{
    g_thread_pool_push(self->thread, g_memdup2(&(chore){work, done, data}, sizeof(chore)), NULL);
}
