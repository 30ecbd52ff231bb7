/* Threads for calls that may wait on the disk. With one thread, chores run in order. */
#pragma once

#include "daemon/base/loop.h"

typedef struct helper helper;

helper *helper_new(loop *loop, int threads);

/* Finishes the chores first. */
void helper_destroy(helper *self);

/* `work` runs on the thread, and then `done` on the loop. */
void helper_do(helper *self, void (*work)(void *data), void (*done)(void *data), void *data);
