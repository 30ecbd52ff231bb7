/* Threads for calls that may wait on the disk. With one thread, work items run in order. */
#pragma once

#include "daemon/base/event_loop.h"

typedef struct worker_threads worker_threads;

worker_threads *worker_threads_new(loop *loop, int threads);

/* Finishes the queued work items first. */
void worker_threads_destroy(worker_threads *self);

/* `work` runs on a worker thread, and then `done` runs on the loop. */
void worker_threads_do(worker_threads *self, void (*work)(void *data), void (*done)(void *data),
                       void *data);
