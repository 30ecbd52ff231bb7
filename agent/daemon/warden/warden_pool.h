/* The agent's side of its wardens: one for each slot that has been busy lately. */
#pragma once

#include "common/base/error.h"
#include "core/base/effects.h"
#include "daemon/files/delivery_processes.h"

typedef struct wardens wardens;

typedef struct {
    const char *directory;
    const Member *self;
    const char *const *gpus; /* their names for CUDA */
    uint64_t max_files;      /* the limit on open files for tasks */
    void (*ended)(void *owner, uint32_t slot, const Result *result);
    void *owner;
    const delivery_processes
        *delivery_processes; /* the agent's other children, which are no orphans */
} wardens_settings;

/* Returns only once every attempt of an earlier boot has gone. */
wardens *wardens_new(loop *loop, const wardens_settings *settings, GError **error);

/* Ends every attempt, and waits a few seconds at most for the wardens to exit. */
void wardens_destroy(wardens *self);

/* Takes an EFFECT_START, EFFECT_RENEW or EFFECT_STOP. */
void wardens_perform(wardens *self, const effect *asked);

/* The trace of the attempt in the slot. */
uint64_t wardens_trace(const wardens *self, uint32_t slot);

int64_t wardens_tick(wardens *self);
