/* How many tasks a runner should hold beyond its free slots.
 *
 * A task that is bound only when a slot is free never queues behind a long one, but the slot idles
 * for a round trip and a commit. So where that trip is a notable part of a task, the runner holds
 * enough to cover it, and the shortest tasks go in batches. But no task is made to wait at a runner
 * for longer than it would have waited at its home, so a short queue is never given ahead, and a
 * sweep ends evenly.
 * Tasks with inputs go ahead only in batches, since where they run matters more. */
#include "core/balancing/task_giver_internal.h"

#include <math.h>

/* A round trip is notable from this share of a task. */
#define NOTABLE_TRIP 0.01

/* The runner asks for more when half is left, and that half must last for a round trip. The runner
 * also holds a task for each slot at least, since tasks that are alike end together. */
#define COVERED_TRIPS 2.5

/* A held task may wait for QUEUE_SHARE of the time that the pool needs for this agent's queue,
 * beyond the tasks that run. If jobs contend, the queue's age tells of tasks that this agent cannot
 * see, and AGE_SHARE of that age will do. Either way the task may wait for a link besides. */
#define QUEUE_SHARE 0.5
#define AGE_SHARE 0.3

bool prefetch_is_allowed(const job_backlog *tasks, const member *agent)
{
    uint32_t limit = tasks->spec->per_agent;
    return tasks->may_go_ahead && (!limit || limit >= member_slots(agent));
}

static double task_s_at(const giver *self, const job_backlog *tasks, const member *agent)
{
    return backlog_run_s(self->backlog, tasks, agent, INFINITY) +
           backlog_move_s(self->backlog, tasks, agent);
}

static double useful_s(const giver *self, const job_backlog *tasks, const contact *agent)
{
    double task_s = task_s_at(self, tasks, agent->member);
    double trip_s = contacts_round_trip_s(&self->contacts, agent) + self->context->commit_s;
    double batch_s = task_s < seconds_of(AHEAD_US) / 2 ? seconds_of(AHEAD_US) : 0;
    if (trip_s < NOTABLE_TRIP * task_s || tasks->spec->has_input_list)
        return batch_s;
    return MAX(batch_s, MAX(COVERED_TRIPS * trip_s, task_s));
}

static double depth_s(giver *self, const job_backlog *tasks, const contact *agent)
{
    double wanted_s = prefetch_is_allowed(tasks, agent->member) ? useful_s(self, tasks, agent) : 0;
    if (wanted_s <= 0)
        return 0;
    capacity_forecast_for(&self->forecast, tasks);
    double queue_s =
        capacity_forecast_queue_s(&self->forecast) - task_s_at(self, tasks, agent->member) / 2;
    double age_s = seconds_of(self->context->now_us - self->backlog->since_us);
    double harmless_s = MAX(QUEUE_SHARE * queue_s, AGE_SHARE * age_s * self->forecast.contention);
    if (harmless_s <= 0)
        return 0;
    harmless_s += contacts_round_trip_s(&self->contacts, agent) / 2;
    return MIN(wanted_s, harmless_s);
}

int64_t prefetch_depth_us(giver *self, const job_backlog *tasks, const contact *agent)
{
    return microseconds_of(depth_s(self, tasks, agent));
}

uint32_t prefetch_count(giver *self, const job_backlog *tasks, const contact *agent,
                        double turnover, uint32_t starting)
{
    double task_s = task_s_at(self, tasks, agent->member);
    double rate = MIN(turnover + starting / task_s, member_offered(agent->member) / task_s);
    return (uint32_t)MIN(rate * depth_s(self, tasks, agent) + 0.5, MAX_TASKS);
}
