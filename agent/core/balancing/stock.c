#include "core/balancing/stock.h"

#include "core/base/job_order.h"
#include "core/base/resources.h"
#include "core/keeping/ledger/suitability.h"

/* Lots that any agent can take. Choosy ones come on top, lest they hide the rest. */
#define PLAIN_LOTS 32

/* A lot is passed over for want of its inputs only until it has waited this many of their moves. */
#define PATIENCE_MOVES 20

static bool is_choosy(const job *job)
{
    const Plan *plan = job->state.plan;
    return plan->n_on || resources_are_wide(plan->needs) || plan->per_agent || job_has_unfit(job);
}

/* Taking ahead hides when a task starts, and some jobs must know. */
static bool may_go_ahead(const Plan *plan, const spans *tasks)
{
    return !plan->once && !plan->max_running && !plan->halt_failures &&
           !resources_are_wide(plan->needs) && !span_met_fault(tasks->at[0]);
}

static double next_size(const stock *self, const home_job *held)
{
    double size = held->docket ? docket_next_size(held->docket) : 0;
    return size > 0 ? size : pace_job_size(self->pace, held->job, &held->sizes);
}

static void list_jobs(stock *self, home *home)
{
    self->at_home += home_waiting(home);
    GSequenceIter *place = g_sequence_get_begin_iter(home_lineup(home));
    for (int plain = 0; plain < PLAIN_LOTS && !g_sequence_iter_is_end(place);
         place = g_sequence_iter_next(place)) {
        const home_job *held = g_sequence_get(place);
        job *job = held->job;
        lot tasks = {job->key,
                     job->state.plan,
                     held->offered,
                     job->out + held->promised,
                     held->since_us,
                     held->due_us,
                     may_go_ahead(job->state.plan, &job->waiting),
                     .home = home,
                     .job = job};
        tasks.size = next_size(self, held);
        g_array_append_val(self->lots, tasks);
        self->wide |= resources_are_wide(tasks.plan->needs);
        plain += !is_choosy(job);
    }
}

static void list_batch(stock *self, batch *batch)
{
    if (!batch->held.tasks || batch->passed.tasks ||
        !context_due(self->context, batch->received_us + batch->patience_us))
        return;
    /* They have proved slower than expected, so they go on only to a free slot. */
    lot tasks = {batch->job,         batch->plan,        batch->held.tasks,   batch->running.tasks,
                 batch->received_us, batch->received_us, .size = batch->size, .batch = batch};
    g_array_append_val(self->lots, tasks);
    self->waiting += tasks.waiting;
}

static job_rank rank_of(const lot *tasks)
{
    return (job_rank){
        .priority = tasks->plan->priority, .tasks_out = tasks->out, .due_us = tasks->due_us};
}

static int fair_order(const void *left, const void *right)
{
    return job_rank_compare(rank_of(left), rank_of(right));
}

void stock_take(stock *self)
{
    g_array_set_size(self->lots, 0);
    self->at_home = self->waiting = 0;
    self->wide = false;
    const GPtrArray *replicas = logs_all(self->logs);
    for (guint i = 0; i < replicas->len; i++)
        if (((replica *)replicas->pdata[i])->home)
            list_jobs(self, ((replica *)replicas->pdata[i])->home);
    const GPtrArray *batches = runner_batches(self->runner);
    for (guint i = 0; i < batches->len; i++)
        list_batch(self, batches->pdata[i]);
    self->waiting += self->at_home;
    self->since_us = self->context->now_us;
    for (guint i = 0; i < self->lots->len; i++)
        self->since_us = MIN(self->since_us, stock_lot(self, i)->since_us);
    if (self->lots->len > 1)
        g_array_sort(self->lots, fair_order);
}

bool stock_suits(const stock *self, const lot *tasks, const member *agent)
{
    if (!member_takes_tasks(agent))
        return false;
    if (tasks->job)
        return !job_refusal(tasks->job, agent, self->context->members);
    return agent->id != self->context->id && !plan_refusal(tasks->plan, agent) &&
           (!tasks->plan->per_agent || tasks->plan->per_agent >= member_slots(agent));
}

uint32_t stock_allowance(const lot *tasks, const member *agent)
{
    uint32_t limit = tasks->plan->per_agent;
    uint32_t portion = (uint32_t)MAX(1, BATCH_BYTES / MAX(tasks->plan->row_bytes, 64));
    if (!limit || limit >= member_slots(agent))
        return portion;
    if (!tasks->job) /* only the home knows how many of the job's tasks the agent has */
        return 0;
    return MIN(portion, limit - MIN(limit, job_out_at(tasks->job, agent->id)));
}

static docket *docket_of(const lot *tasks)
{
    return tasks->job ? home_find_job(tasks->home, tasks->job->key)->docket : NULL;
}

double stock_run_s(const stock *self, const lot *tasks, const member *agent, double otherwise_s)
{
    return tasks->size > 0 ? tasks->size * context_slowness(self->context, agent) : otherwise_s;
}

double stock_move_s(const stock *self, const lot *tasks, const member *agent)
{
    return docket_of(tasks) && !self->blind ? docket_move_s(docket_of(tasks), agent) : 0;
}

static lot *nearest_after(const stock *self, guint position, const member *agent)
{
    lot *first = stock_lot(self, position);
    double move_s = stock_move_s(self, first, agent);
    if (move_s <= 0 ||
        seconds_of(self->context->now_us - first->since_us) > PATIENCE_MOVES * move_s)
        return first;
    for (guint i = position + 1; i < MIN(self->lots->len, position + PLAIN_LOTS); i++) {
        lot *later = stock_lot(self, i);
        if (later->waiting && docket_of(later) && later->plan->priority == first->plan->priority &&
            stock_suits(self, later, agent) && stock_move_s(self, later, agent) < move_s / 2)
            return later;
    }
    return first;
}

lot *stock_first_for(const stock *self, const member *agent)
{
    for (guint i = 0; i < self->lots->len; i++)
        if (stock_suits(self, stock_lot(self, i), agent))
            return nearest_after(self, i, agent);
    return NULL;
}

void stock_give(stock *self, lot *tasks, uint32_t count, const Ticket *ticket)
{
    spans_auto chosen =
        docket_of(tasks)
            ? docket_choose(docket_of(tasks), members_find(self->context->members, ticket->runner),
                            count, self->blind)
            : (spans){0};
    if (tasks->job)
        home_give(tasks->home, tasks->job, count, chosen, ticket);
    else
        batch_pass(tasks->batch, count, ticket, self->context->now_us);
}
