/* An assignment that changes a move at a time, for annealing and tabu search. */
#pragma once

#include "sim/plan/method_table.h"

/* `task` leaves the busiest machine for `to`, and `other` comes back, unless it is `task` too. */
typedef struct {
    uint32_t task, other;
    uint32_t to;
    double rise; /* the later finish of the two machines afterwards, less the present makespan */
} walk_move;

typedef struct {
    const problem *batch;
    uint32_t *assignment;
    double *loads;
    uint32_t busiest;
    uint32_t *best;
    double best_makespan;
} walk;

/* Starts at `best`, and writes there every assignment that is the shortest so far. */
walk *walk_new(const problem *batch, uint32_t *best);
void walk_destroy(walk *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(walk, walk_destroy)

/* A random move. False if the busiest machine has no task to give, when no plan is shorter. */
bool walk_propose(const walk *self, rng *random, walk_move *move);
void walk_take(walk *self, walk_move move);
