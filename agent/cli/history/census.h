/* The agents that a pool has or once had. Results know them by name, so one that was wiped and came
 * back counts once. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    uint32_t index;
    char *name;
    uint64_t id;     /* of the latest of that name; 0 if the pool has forgotten it */
    uint32_t slots;  /* 0 for a guest, and if it is forgotten */
    double slowness; /* by its own last word */
    bool answered;
    int64_t ahead_us; /* its clock, of this machine's; 0 unless it answered and that is certain */
} citizen;

typedef struct census census;

/* Asks each agent that is up for the time. */
census *census_take(client *agent, GError **error);
void census_destroy(census *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(census, census_destroy)

/* Those of the roll come first, in the order of their names. */
uint32_t census_count(const census *self);
const citizen *census_at(const census *self, uint32_t index);

/* Adds one if there is none. */
const citizen *census_named(census *self, const char *name);

/* NULL if there is none. */
const citizen *census_find(const census *self, uint64_t id);
