/* The files of the stored inputs that this agent holds. Each is complete, correct and durable. */
#pragma once

#include "common/base/error.h"
#include "core/base/effects.h"
#include "daemon/base/worker_threads.h"

typedef struct input_store input_store;

/* Call this after the spool has been emptied. */
input_store *input_store_new(loop *loop, const char *directory, GError **error);
void input_store_destroy(input_store *self);

/* The content_id of every input that is stored here, the oldest first. */
GArray *input_store_list(const input_store *self);

/* Where a stored input is kept, and where an input is written as a peer sends it. For g_free. */
char *input_store_path(const input_store *self, const content_id *name);
char *input_store_arrival_path(const input_store *self, const content_id *name);

/* Moves inputs into the store: those that a submitter has `offered`, or else those that a peer has
 * sent. Takes the array. Calls back on the loop, with 0 or the errno of a failure. */
typedef void (*admission_handler)(void *data, const GArray *names, int failure);
void input_store_admit(input_store *self, GArray *names, bool offered, admission_handler done,
                       void *data);

void input_store_evict(input_store *self, const content_id *name);

/* Removes offers whose submitter has gone. */
void input_store_sweep(input_store *self);

/* A few threads, whose syncs share a commit of the file system. Work items keep no order. */
worker_threads *input_store_threads(const input_store *self);
