/* Gets the parcels that this agent lacks, each from the cheapest replica that will send it.
 *
 * Whoever needs a parcel says so at every tick, before supply_tick. A wish that is not repeated is
 * dropped, but a transfer that has begun goes on. */
#pragma once

#include "core/data/depot.h"

#define MOST_HOLDERS 8

/* Where to look: at the keepers of a log, and at some other agents. */
typedef struct {
    log_id log;
    agent_id holders[MOST_HOLDERS]; /* 0 past the last */
} whereabouts;

typedef enum {
    SUPPLY_HERE,
    SUPPLY_COMING,
    SUPPLY_NOWHERE, /* no agent has had it for a minute; the search goes on */
    SUPPLY_NO_ROOM, /* on this agent's disk; likewise */
} supply_state;

/* Keeps the bandwidth in context->load up to date. */
supply *supply_new(context *context);
void supply_destroy(supply *self);

/* Earlier wishes in a tick go first. */
supply_state supply_want(supply *self, holding *wanted, const whereabouts *where);

void supply_on_pulled(supply *self, uint64_t id, pull_verdict verdict);
void supply_tick(supply *self);

/* The time that so many bytes are expected to take, to or from that agent. */
double supply_move_s(const supply *self, const member *agent, double bytes);
