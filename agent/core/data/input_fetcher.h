/* Gets the stored inputs that this agent lacks, each from the cheapest replica that will send it.
 *
 * Whoever needs a stored input says so at every tick, before input_fetcher_tick. An input that is
 * not asked for again is dropped, but a transfer that has begun goes on. */
#pragma once

#include "core/data/input_cache.h"

#define MOST_HOLDERS 8

/* Where to look: at the keepers of a log, and at some other agents. */
typedef struct {
    log_id log;
    agent_id holders[MOST_HOLDERS]; /* 0 past the last */
} input_sources;

typedef enum {
    INPUT_IS_HERE,
    INPUT_IS_COMING,
    INPUT_IS_NOWHERE,  /* no agent has had the input for a minute; the search goes on */
    INPUT_HAS_NO_ROOM, /* on this agent's disk; the search goes on */
} input_availability;

/* Keeps the bandwidth in context->load up to date. */
input_fetcher *input_fetcher_new(context *context);
void input_fetcher_destroy(input_fetcher *self);

/* Inputs that are asked for earlier in a tick are fetched first. */
input_availability input_fetcher_want(input_fetcher *self, holding *wanted,
                                      const input_sources *where);

void input_fetcher_on_pulled(input_fetcher *self, uint64_t id, pull_status pull_status);
void input_fetcher_tick(input_fetcher *self);

/* The time that so many bytes are expected to take, to or from that agent. */
double input_fetcher_move_s(const input_fetcher *self, const member *agent, double bytes);
