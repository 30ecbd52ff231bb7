/* Learns how long tasks take. A run time is the size of its job times the slowness of its agent,
 * and the two are told apart by who measures them: a home sees one job on many agents and estimates
 * its size, and a runner corrects its own slowness against that size.
 *
 * The correction is exponential smoothing of the logarithm, with a Kalman filter's gain. Tasks that
 * are alike teach it in a run or two; very unequal ones teach it slowly, so that a long task does
 * not make an agent look slow. */
#pragma once

#include "core/context.h"

typedef struct pace pace;

/* Keeps the slowness in context->load up to date. */
pace *pace_new(context *context);
void pace_destroy(pace *self);

/* At a home. `doubt` is the runner's own, of its slowness. Only successes count. */
void pace_record(pace *self, const Plan *plan, job_key job, const member *runner, float doubt,
                 const Result *result);

/* What to tell that runner. It has no samples if the kind is unknown. */
Size pace_size(const pace *self, uint64_t kind, job_key job, const member *runner);

/* At a runner: what a home knows, and then each result that the home had counted by then. */
void pace_hear(pace *self, const Size *size);
void pace_learn(pace *self, const Size *size, const Result *result);
float pace_doubt(const pace *self);

/* The mean run time of that kind on that agent, or `otherwise_s`. */
double pace_expected_s(const pace *self, uint64_t kind, const member *agent, double otherwise_s);

/* The same for one job, as far as it, or the latest jobs here, are known to differ. 0 if unknown.
 */
double pace_job_s(const pace *self, uint64_t kind, job_key job, const member *agent);

/* Seconds for a reference task in one of its slots, as last heard. */
double pace_slowness(const pace *self, const member *agent);
