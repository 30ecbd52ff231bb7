/* Which agents a job's tasks may go to. */
#pragma once

#include "core/base/agent_name.h"
#include "core/base/members.h"
#include "core/keeping/job_table/job.h"

/* Why the agent could never run such a task, or NULL if it could. */
const char *job_spec_refusal(const JobSpec *spec, const member *agent);

/* As job_spec_refusal, but also from what has been seen of the agent in this job. Borrowed until
 * the job changes. */
const char *job_refusal(const job *job, const member *agent, const members *all);

/* True if this answer of job_refusal shows no fault: the agent is only making way for its machine's
 * owner. */
bool refusal_is_owners(const char *refusal);

/* Some working agent could be given the job's tasks, other than `besides`, which may be NULL. */
bool job_has_taker(const job *job, const members *all, const member *besides);

/* Some agent has found that it cannot run the job. */
bool job_has_unfit(const job *job);

/* Why no agent is left that could run the job, for g_free. NULL while there is hope. */
char *job_why_hopeless(const job *job, const members *all);
