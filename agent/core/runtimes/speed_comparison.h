/* Compares the speeds of agents, from the runs of one kind of task at one home.
 *
 * Results come shortest first, and the longest tasks are still running, so the results that have
 * come are no fair sample. Runs therefore wait here until every task that was granted before them
 * has ended. Such a complete round is a fair sample on every agent, however many slots it has.
 *
 * Jobs differ, so agents are compared within each job of a round. A job that ran on one agent alone
 * counts as a single run, to be compared with other such jobs. */
#pragma once

#include "core/base/context.h"

/* One successful run. */
typedef struct {
    job_key job;
    const member *runner;
    int64_t granted_us;
    double log_s;
} timed_run;

/* How much the logarithms of run times differ on one agent. */
typedef struct {
    double squares; /* of the distances from each agent's mean, summed */
    double degrees; /* of freedom */
} run_scatter;

/* Zero is empty. */
typedef struct {
    GArray *runs;      /* of timed_run, that wait for their round to be complete */
    GArray *lone_jobs; /* likewise, one for each job that ran on one agent */
    run_scatter within_jobs;
    run_scatter across_jobs;
} speed_comparison;

void speed_comparison_clear(speed_comparison *self);
void speed_comparison_add(speed_comparison *self, timed_run run);

/* If the runs granted before `complete_until_us` make a round, sends each of their agents a
 * Timing. */
void speed_comparison_conclude(speed_comparison *self, context *core, int64_t complete_until_us);

/* A variance that the true one seldom exceeds. */
double run_scatter_variance(run_scatter self);
