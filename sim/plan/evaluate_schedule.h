/* The one evaluator: turns an assignment into times, and times into figures.
 *
 * A machine runs its tasks in order of release, and the shortest first among those released
 * together. On a grid, tasks book links and machines in order of release and then of number. */
#pragma once

#include "sim/plan/method_table.h"

/* A task's time on one machine. A split task has one on each member of its cluster. */
typedef struct {
    uint32_t task;
    uint32_t machine;
    double start, finish;
} schedule_run;

typedef struct {
    GArray *runs; /* schedule_run; each machine's are in order of time */
    double makespan;
    double flow_time; /* the sum over tasks of the time from arrival to result */
    double balance;   /* the least time that a machine is busy, over the most */
    double cost;      /* NAN without prices */
} schedule;

/* Plans by the method, and evaluates the plan. Unless the method works on arrival, tasks are
 * released to it in batches, at the multiples of `interval`; or, if that is 0, as they arrive. */
schedule *schedule_new(const problem *whole, const method *by, method_means means, double interval);
void schedule_destroy(schedule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(schedule, schedule_destroy)
