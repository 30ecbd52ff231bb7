/* The few placements that are worth trying, out of all tasks on all machines.
 *
 * A placement's waste is its cost (see linear_relaxation.h) above the task's least. A plan's
 * makespan is at least the relaxation's value plus all its waste, so a good plan can afford very
 * little. */
#pragma once

#include "core/base/rng.h"
#include "sim/plan/linear_relaxation.h"

typedef struct {
    uint32_t task;
    uint32_t machine;
    double time;
    double waste;
} placing;

typedef struct {
    placing *placings; /* task by task; each task's first is where the assignment has it */
    uint32_t *first;   /* for each task, and one past the last */
} shortlist;

typedef struct {
    uint32_t breadth; /* how many ways to move a task off each machine */
    double blur;      /* the noise in ranking them by waste, in a machine's part of the gap */
} shortlist_shape;

/* The ways of least waste among those that could be part of a plan as short as `target`. */
shortlist *shortlist_new(const problem *batch, const relaxation *relaxed,
                         const uint32_t *assignment, double target, shortlist_shape shape,
                         rng *random);
void shortlist_destroy(shortlist *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shortlist, shortlist_destroy)
