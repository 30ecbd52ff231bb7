/* The unstarted tasks that this agent could move: those of the jobs that it is home to, and those
 * that it took ahead and has not got to. */
#pragma once

#include "core/keeping/logs.h"
#include "core/running/runner.h"

/* The movable tasks of one job. Valid until the next event. */
typedef struct {
    job_key key;
    const Plan *plan;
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
    batch *batch;
} lot;

typedef struct {
    context *context;
    const logs *logs;
    const runner *runner;
    const pace *pace;
    bool blind;       /* see policy */
    GArray *lots;     /* the first in fair order, so that listing them takes bounded time */
    uint64_t at_home; /* tasks, listed or not */
    uint64_t waiting; /* the same, with the batches */
    int64_t since_us; /* the earliest of the lots' */
    bool wide;        /* some lot needs more than a slot */
} stock;

void stock_take(stock *self);

static inline lot *stock_lot(const stock *self, guint position)
{
    return &g_array_index(self->lots, lot, position);
}

/* The slots that the tasks would fill, or 0 if some need more than a slot. */
static inline uint32_t stock_slots(const stock *self)
{
    return self->wide ? 0 : (uint32_t)MIN(self->waiting, MAX_TASKS);
}

/* The agent could run such a task, given room. */
bool stock_suits(const stock *self, const lot *tasks, const member *agent);

/* The lot that the agent should have tasks from, or NULL: the first that it suits, unless it lacks
 * that one's inputs and holds those of a later one. */
lot *stock_first_for(const stock *self, const member *agent);

/* How many more of them the agent may have at once. */
uint32_t stock_allowance(const lot *tasks, const member *agent);

/* How long the next task would run there, or `otherwise_s` if nothing is known of it. */
double stock_run_s(const stock *self, const lot *tasks, const member *agent, double otherwise_s);

/* And how long its files would take to get there and back. */
double stock_move_s(const stock *self, const lot *tasks, const member *agent);

/* The ticket's holder is answered in due course, by the tasks' home. */
void stock_give(stock *self, lot *tasks, uint32_t count, const Ticket *ticket);
