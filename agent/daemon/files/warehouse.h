/* The files of the parcels that this agent holds. Each is whole, right and durable. */
#pragma once

#include "common/base/error.h"
#include "core/base/effects.h"
#include "daemon/base/helper.h"

typedef struct warehouse warehouse;

/* After the spool has been emptied. */
warehouse *warehouse_new(loop *loop, const char *directory, GError **error);
void warehouse_destroy(warehouse *self);

/* Of parcel: all that are here, the oldest first. */
GArray *warehouse_list(const warehouse *self);

/* For g_free: where a parcel is kept, and where one is written that a peer sends. */
char *warehouse_path(const warehouse *self, const parcel *name);
char *warehouse_arrival_path(const warehouse *self, const parcel *name);

/* Takes in parcels that a peer has sent, or else that a submitter has offered. Takes the array.
 * Calls back on the loop, with 0 or the errno of a failure. */
typedef void (*admission_handler)(void *data, const GArray *names, int failure);
void warehouse_admit(warehouse *self, GArray *names, bool offered, admission_handler done,
                     void *data);

void warehouse_evict(warehouse *self, const parcel *name);

/* Removes offers whose submitter has gone. */
void warehouse_sweep(warehouse *self);

/* A few threads, whose syncs share a commit of the file system. Chores keep no order. */
helper *warehouse_crew(const warehouse *self);
