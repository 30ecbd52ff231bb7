/* Learns how long tasks take. A run time is the size of its job's tasks times the slowness of its
 * agent. A home sees one job on many agents, so it estimates the sizes (sizes.h) and compares the
 * agents (speed_comparison.h). Each agent weighs what the homes find of it (own_speed.h). */
#pragma once

#include "core/base/context.h"
#include "core/base/sizes.h"
#include "core/keeping/ledger/job.h"

typedef struct pace pace;

/* Keeps the slowness and the doubt in context->load up to date. */
pace *pace_new(context *context);
void pace_destroy(pace *self);

/* At a home, with each result of a grant. Only successes count. Tasks that go longest first would
 * make every agent seem to speed up, so unless `in_order` they teach no speed. */
void pace_record(pace *self, const job *job, job_sizes *sizes, int64_t granted_us,
                 const member *runner, const Result *result, bool in_order);

/* At a home: every task of that kind that was granted before then has ended. */
void pace_compare(pace *self, uint64_t kind, int64_t complete_until_us);

/* At a runner: the result of another agent's task, and a home's finding. */
void pace_record_own(pace *self, uint64_t kind, const Result *result);
void pace_on_timing(pace *self, const Timing *timing);

/* The mean size of a task, in reference tasks. 0 if there is no telling. */
double pace_job_size(const pace *self, const job *job, const job_sizes *sizes);

/* Seconds for a reference task in one of the agent's slots, as last heard. */
double pace_slowness(const pace *self, const member *agent);
