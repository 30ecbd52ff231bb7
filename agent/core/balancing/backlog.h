/* The unstarted tasks that this agent could move: those of the jobs that it is home to, and those
 * that it took ahead and has not got to. */
#pragma once

#include "core/keeping/kept_logs.h"
#include "core/running/runner.h"

/* The movable tasks of one job. Valid until the next event. */
typedef struct {
    job_key key;
    const JobSpec *spec;
    uint32_t waiting;
    uint32_t out; /* of its tasks, how many are with runners */
    int64_t since_us;
    int64_t due_us; /* of its next turn */
    bool may_go_ahead;
    bool saves_room;  /* these two are for the accept that is being answered */
    bool is_unusable; /* that agent should have none of it now, whatever its room */
    double size;      /* of the next task, in reference tasks; 0 if there is no telling */

    /* Either these two, or the batch. */
    home *home;
    job *job;
    held_grant *held_grant;
} job_backlog;

typedef struct {
    context *context;
    const logs *logs;
    const runner *runner;
    const runtime_model *runtime_model;
    bool blind;           /* see policy */
    GArray *job_backlogs; /* the first in fair order, so that listing them takes bounded time */
    uint64_t at_home;     /* tasks, listed or not */
    uint64_t waiting;     /* the same, with the batches */
    int64_t since_us;     /* the earliest of the lots' */
    bool wide;            /* some lot needs more than a slot */
} backlog;

void backlog_take(backlog *self);

static inline job_backlog *backlog_of_job(const backlog *self, guint position)
{
    return &g_array_index(self->job_backlogs, job_backlog, position);
}

/* The slots that the tasks would fill, or 0 if some need more than a slot. */
static inline uint32_t backlog_slots(const backlog *self)
{
    return self->wide ? 0 : (uint32_t)MIN(self->waiting, MAX_TASKS);
}

/* The agent could run such a task, given room. */
bool backlog_suits(const backlog *self, const job_backlog *tasks, const member *agent);

/* The lot that the agent should have tasks from, or NULL: the first that it suits, unless it lacks
 * that one's inputs and holds those of a later one. */
job_backlog *backlog_first_for(const backlog *self, const member *agent);

/* How many more of them the agent may have at once. */
uint32_t backlog_allowance(const job_backlog *tasks, const member *agent);

/* How long the next task would run there, or `otherwise_s` if nothing is known of it. */
double backlog_run_s(const backlog *self, const job_backlog *tasks, const member *agent,
                     double otherwise_s);

/* And how long its files would take to get there and back. */
double backlog_move_s(const backlog *self, const job_backlog *tasks, const member *agent);

/* The accept token's holder is answered in due course, by the tasks' home. */
void backlog_give(backlog *self, job_backlog *tasks, uint32_t count, const AcceptToken *token);
