#include "daemon/base/worker_threads.h"

#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    void (*work)(void *data);
    void (*done)(void *data);
    void *data;
} work_item;

struct worker_threads {
    GThreadPool *thread;
    GAsyncQueue *finished;
    int bell;
    loop_watch *watch;
};

static void run(void *data, void *owner)
{
    worker_threads *self = owner;
    work_item *task = data;
    task->work(task->data);
    g_async_queue_push(self->finished, task);
    eventfd_write(self->bell, 1);
}

static void on_bell(void *data)
{
    worker_threads *self = data;
    eventfd_t count = 0;
    eventfd_read(self->bell, &count);
    for (work_item *task = NULL; (task = g_async_queue_try_pop(self->finished)); g_free(task))
        task->done(task->data);
}

worker_threads *worker_threads_new(loop *loop, int threads)
{
    worker_threads *self = g_new(worker_threads, 1);
    *self = (worker_threads){.thread = g_thread_pool_new(run, self, threads, threads == 1, NULL),
                             .finished = g_async_queue_new(),
                             .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    self->watch = loop_add(loop, self->bell, on_bell, self);
    return self;
}

void worker_threads_destroy(worker_threads *self)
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

void worker_threads_do(worker_threads *self, void (*work)(void *data), void (*done)(void *data),
                       void *data)
{
    g_thread_pool_push(
        self->thread,
        g_memdup2(&(work_item){.work = work, .done = done, .data = data}, sizeof(work_item)), NULL);
}
