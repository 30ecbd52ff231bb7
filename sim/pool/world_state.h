/* What world.c and host.c share. */
#pragma once

#include "sim/pool/world.h"

struct world {
    world_settings settings;
    rng random;
    agenda *agenda;
    int64_t now_us;
    GPtrArray *machines;
    GHashTable *by_address;
    uint64_t serial; /* of attempts */
    uint64_t steps;
    uint32_t checkpoint_entries;
    bool expects_garbage;
};

/* An agenda_event's kind is one of these, and the machine's life above them. */
typedef enum {
    DUE_ALARM,   /* word */
    DUE_MESSAGE, /* pointer: GBytes */
    DUE_TICK,
    DUE_SYNC,    /* word: how many changes it covers */
    DUE_ATTEMPT, /* word: the serial of an attempt that may have ended, or outlived its lease */
    DUE_ENDED,   /* pointer: a Result from wire_copy, with the slot as its task */
    DUE_COPY,    /* pointer: a blob_effect */
    DUE_PULL,    /* pointer: a haul */
    DUE_KINDS
} due;

void world_schedule(world *self, machine *at, due kind, int64_t at_us, agenda_event payload);
int64_t machine_when_us(const machine *self, int64_t clock_us);

void host_perform(world *self, machine *at, const effect *asked);
void host_flush(world *self, machine *at);
void host_on_sync(world *self, machine *at, uint64_t through);
void host_on_attempt(world *self, machine *at, uint64_t serial);
void host_on_copy(world *self, machine *at, const blob_effect *copy);

/* Ends the attempts, and drops what was held. */
void host_halt(world *self, machine *at);

/* parcels.c */
typedef struct {
    parcel_effect wanted;
    pull_verdict verdict;
} haul;

void parcels_restore(world *self, machine *at);
void parcels_pull(world *self, machine *at, parcel_effect wanted);
void parcels_on_pulled(world *self, machine *at, haul made);

/* Stops the program unless the machine has them all. */
void parcels_check(const machine *at, const Inputs *inputs);
