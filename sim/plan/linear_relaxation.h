/* The linear relaxation, in which a task may be shared among machines: a bound, and a guide.
 *
 * Give the machines weights that add up to 1, and say that a task costs its time by the weight of
 * its machine. No makespan is below the weighted mean of the loads, and so none is below the sum of
 * each task's least cost. The best weights make that sum the optimum of the linear program. */
#pragma once

#include "sim/plan/scheduling_problem.h"

typedef struct {
    double *weights; /* of each machine */
    double *costs;   /* the least of each task */
    double value;    /* the linear program's optimum, from below */
    double bound;    /* the same, raised by what whole tasks and whole numbers imply */
} relaxation;

/* The effort is bounded, so on a huge problem the value may stop short. It is always a bound. */
relaxation *relaxation_new(const problem *batch);
void relaxation_destroy(relaxation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(relaxation, relaxation_destroy)

/* Whether a plan of this makespan is as short as the bound, but for rounding. */
bool relaxation_is_met(const relaxation *self, double makespan);
