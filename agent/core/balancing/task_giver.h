/* The heavy side of the exchange: whom to ask, and what to give a peer that accepts. */
#pragma once

#include "core/balancing/backlog.h"
#include "core/balancing/decision_record.h"
#include "core/balancing/task_taker.h"

typedef struct giver giver;

/* What the giver has done since the agent started. */
typedef struct {
    uint64_t decisions;
    uint64_t requests;
    uint64_t accepted; /* requests that led to a transfer */
} giver_counts;

giver *giver_new(context *context, const policy *policy, backlog *backlog, taker *taker);
void giver_destroy(giver *self);

/* Lists the backlog afresh, and brings the requests up to date with it. Call giver_ask_self and
 * giver_ask_peers after this, in the same tick. */
void giver_review(giver *self);

/* Keeps this agent's request in its own request queue, while it should run some of its own tasks.
 * An agent that is not heavy should run all the tasks that it can. */
void giver_ask_self(giver *self, bool heavy);

/* Asks the peers that the genetic algorithm chooses, if a wave is due and the agent is heavy or
 * holds tasks that it cannot run. True if the wave made a decision. */
bool giver_ask_peers(giver *self);

void giver_on_busy(giver *self, const member *from, const Busy *busy);
void giver_on_accept(giver *self, const member *from, uint32_t boot, const Accept *accept);

giver_counts giver_totals(const giver *self);

const decision *giver_decision(const giver *self);
abstention giver_abstention(const giver *self);

/* See population_rank. The ranking is for the latest decision, and there must have been one. */
uint32_t giver_rank(const giver *self, bit_vector *fittest, uint32_t most);

/* Tasks given to that member: of this agent's own jobs, or passed on from what it held. */
uint64_t giver_moved(const giver *self, const member *to, bool passed_on);
