/* Submitting and delivering read and write the user's files, which no descriptor can make
 * non-blocking. So the same blocking code serves both kinds of client, and here it gets a thread.
 *
 * The thread stops at each callback until the owner has run it. Thus callbacks run in the owner's
 * thread, their arguments need no copy, and a slow owner slows the reading instead of filling a
 * queue. The eventfd is written and read only under the lock, so it is readable exactly while a
 * callback or the end of the work waits for a step. */
#include "client/api/worker_thread.h"

#include <signal.h>
#include <sys/eventfd.h>

struct worker {
    int descriptor;
    GThread *thread; /* NULL between pieces of work */
    void (*work)(void *data);
    void *work_data;

    GMutex lock; /* guards the fields below */
    GCond answered;
    worker_function callback; /* NULL unless one is due */
    void *callback_data;
    bool callback_result;
    bool has_ended;
    bool is_abandoned;
};

worker *worker_new(void)
{
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    worker *self = g_new(worker, 1);
    *self = (worker){.descriptor = descriptor};
    g_mutex_init(&self->lock);
    g_cond_init(&self->answered);
    return self;
}

void worker_destroy(worker *self)
{
    if (!self)
        return;
    g_mutex_lock(&self->lock);
    self->is_abandoned = true;
    g_cond_signal(&self->answered);
    g_mutex_unlock(&self->lock);
    if (self->thread)
        g_thread_join(self->thread);
    g_cond_clear(&self->answered);
    g_mutex_clear(&self->lock);
    close(self->descriptor);
    g_free(self);
}

int worker_descriptor(const worker *self)
{
    return self->descriptor;
}

static void *run_work(void *data)
{
    worker *self = data;
    self->work(self->work_data);
    g_mutex_lock(&self->lock);
    self->has_ended = true;
    eventfd_write(self->descriptor, 1);
    g_mutex_unlock(&self->lock);
    return NULL;
}

/* The thread blocks all signals, which are the program's to handle. */
bool worker_start(worker *self, void (*work)(void *data), void *data, GError **error)
{
    g_assert(!self->thread);
    self->work = work;
    self->work_data = data;
    self->has_ended = false;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->thread = g_thread_try_new("shoal", run_work, self, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return self->thread;
}

bool worker_call_owner(worker *self, worker_function function, void *data)
{
    g_mutex_lock(&self->lock);
    self->callback = function;
    self->callback_data = data;
    self->callback_result = false;
    eventfd_write(self->descriptor, 1);
    while (self->callback && !self->is_abandoned)
        g_cond_wait(&self->answered, &self->lock);
    bool result = self->callback_result;
    g_mutex_unlock(&self->lock);
    return result;
}

bool worker_step(worker *self)
{
    g_mutex_lock(&self->lock);
    eventfd_read(self->descriptor, &(eventfd_t){0});
    worker_function callback = self->callback;
    bool has_ended = self->has_ended;
    g_mutex_unlock(&self->lock);
    if (callback) {
        bool result = callback(self->callback_data);
        g_mutex_lock(&self->lock);
        self->callback_result = result;
        self->callback = NULL;
        g_cond_signal(&self->answered);
        g_mutex_unlock(&self->lock);
    }
    if (has_ended)
        g_thread_join(g_steal_pointer(&self->thread));
    return has_ended;
}
