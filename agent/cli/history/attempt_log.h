/* The attempts of some jobs, fetched from their keepers. The attempts wait in a temporary file,
 * since the agents' clocks and speeds are known only once all have been seen. */
#pragma once

#include "cli/history/agent_job_share.h"
#include "draw/report/report_data.h"

typedef struct attempt_log attempt_log;

typedef struct {
    uint32_t job; /* the job's position among those that were fetched */
    uint32_t task, attempt;
    uint32_t agent, giver; /* in the agent index; the giver may be NO_AGENT */
    attempt_ending attempt_ending;
    bool superseded;
    int64_t started_at_us; /* by this machine's clock, and within its job's span */
    int64_t run_us;        /* 0 if only the runner's last report is known */
    uint64_t peak_bytes;
} attempt_record;

/* From the first start to the last end, by this machine's clock. */
typedef struct {
    int64_t first_at_us, last_at_us;
} period;

/* Borrows `agent` and `agents`. */
attempt_log *attempt_log_new(client *agent, agent_index *agents, GError **error);
void attempt_log_destroy(attempt_log *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_log, attempt_log_destroy)

bool attempt_log_fetch(attempt_log *self, const JobStatus *job, GError **error);

period attempt_log_period(const attempt_log *self, uint32_t job);

/* An array of `part`. */
const GArray *attempt_log_parts(const attempt_log *self);

/* Visit a job's attempts only after all the jobs have been fetched. */
typedef void attempt_record_visitor(void *data, const attempt_record *done);
bool attempt_log_visit(const attempt_log *self, uint32_t job, attempt_record_visitor *visit,
                       void *data, GError **error);

/* The agents that a report or a trace includes, and their positions among themselves. */
typedef struct {
    uint32_t count;
    uint32_t *places; /* for each agent in the index; NO_AGENT if it is left out */
    double *speeds;   /* likewise; the fastest included agent has 1 */
} job_agents;

/* Includes the agents that ran an attempt, and those that are up and have slots, unless `job`
 * cannot use them. `job` may be NULL. */
job_agents attempt_log_job_agents(const attempt_log *self, const JobStatus *job);
void job_agents_clear(job_agents *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job_agents, job_agents_clear)
