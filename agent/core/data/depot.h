/* The parcels that this agent holds or needs. One that nothing pins is a spare copy, and the
 * spares that were used longest ago go once the depot is over its bound. */
#pragma once

#include "core/base/context.h"

typedef struct {
    parcel name;
    bool present; /* whole and durable */

    /* Private. */
    uint32_t pins;
    GList spare;
} holding;

depot *depot_new(context *context, uint64_t most_bytes);
void depot_destroy(depot *self);

/* The holding stays at its address, and on the disk once it is there, until its last unpin. */
holding *depot_pin(depot *self, parcel name);
void depot_unpin(depot *self, holding *pinned);

/* Pins what the inputs name, and appends each holding to the array. */
void depot_pin_inputs(depot *self, const Inputs *inputs, GPtrArray *pinned);

/* Unpins them all, and frees the array. */
void depot_unpin_all(depot *self, GPtrArray *pinned);

/* The host has the parcel, or has found its copy damaged. */
void depot_stock(depot *self, parcel name);
void depot_lose(depot *self, uint64_t id);

/* Keeps a parcel, which may be NULL, while its job is being submitted. Each call renews the job's
 * whole reservation. */
void depot_reserve(depot *self, job_key job, const parcel *name);
void depot_unreserve(depot *self, job_key job);

/* Gives up spares, to make room on the disk. False if there are none. */
bool depot_shed(depot *self, uint64_t bytes);

/* How many times a parcel that was present has been lost. */
uint64_t depot_losses(const depot *self);

/* The set of notable holdings, present or on their way, and a number that changes with it. That is
 * 0 while there has been none. */
GHashTable *depot_notable(const depot *self);
uint64_t depot_revision(const depot *self);

void depot_tick(depot *self);
