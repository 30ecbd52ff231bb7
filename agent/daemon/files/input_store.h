/* The files of the stored inputs that this agent holds. Each is whole, right and durable. */
#pragma once

#include "common/base/error.h"
#include "core/base/effects.h"
#include "daemon/base/worker_threads.h"

typedef struct input_store input_store;

/* After the spool has been emptied. */
input_store *input_store_new(loop *loop, const char *directory, GError **error);
void input_store_destroy(input_store *self);

/* Of stored input: all that are here, the oldest first. */
GArray *input_store_list(const input_store *self);

/* For g_free: where a stored input is kept, and where one is written that a peer sends. */
char *input_store_path(const input_store *self, const content_id *name);
char *input_store_arrival_path(const input_store *self, const content_id *name);

/* Takes in stored inputs that a peer has sent, or else that a submitter has offered. Takes the
 * array. Calls back on the loop, with 0 or the errno of a failure. */
typedef void (*admission_handler)(void *data, const GArray *names, int failure);
void input_store_admit(input_store *self, GArray *names, bool offered, admission_handler done,
                       void *data);

void input_store_evict(input_store *self, const content_id *name);

/* Removes offers whose submitter has gone. */
void input_store_sweep(input_store *self);

/* A few threads, whose syncs share a commit of the file system. Work items keep no order. */
worker_threads *input_store_threads(const input_store *self);
