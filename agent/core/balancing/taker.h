/* The light side of the exchange: requests stand here until this agent has room, and it then
 * accepts them one at a time: by priority, then those for a job with no task out, then the one
 * that has waited longest. The agent's own waiting tasks stand in the same line. */
#pragma once

#include "core/running/runner.h"

typedef struct taker taker;

taker *taker_new(context *context, const runner *runner);
void taker_destroy(taker *self);

/* Replaces any earlier request from the same peer. */
void taker_on_request(taker *self, const member *from, const Request *request);
void taker_on_withdraw(taker *self, const member *from);

/* The answer to an accept, from a transfer or a decline. */
void taker_on_answer(taker *self, const Ticket *ticket);

uint32_t taker_standing(const taker *self);

/* The share of recent new requests that found no room. Jobs that come one after another, each to an
 * idle pool, leave it at 0. */
double taker_contention(const taker *self);

/* Returns the member whose request is to be accepted now, and fills in `accept`, which borrows
 * from `state` and from the taker. NULL if there is none. Unless `light`, only this agent's own. */
const member *taker_choose(taker *self, runner_state *state, bool light, Accept *accept);

/* Deals with the new requests that were not accepted at once. */
void taker_tick(taker *self);
