#include "core/balancing/forecast.h"

#include "core/base/smoothing.h"

#include <math.h>

/* Agents closer in speed count as equals: two estimates of one speed often differ by a quarter. */
#define CLEARLY_FASTER 0.7

/* A peer's word on contention is half believed after this many of its tasks. */
#define NEWS_TASKS 20

/* However contended the pool, each agent that asks gets its turn. */
#define LEAST_SHARE 0.08

/* The wait still to come, for each second waited, where half of all requests find no room. A queue
 * is as old as it is long, so this is near 1; the simulator gave the figure. */
#define DELAY_PER_AGE 0.8

/* In a quiet pool a near tie goes to the faster agents: to be wrong costs less there. */
#define TIE_TASKS 0.4

static double run_s(const forecast *self, const contact *agent)
{
    return self->size * pace_slowness(self->pace, agent->member);
}

static double freshness(const forecast *self, const contact *agent, double task_s)
{
    if (contact_is_self(agent) || !agent->member->heard_us)
        return contact_is_self(agent);
    double age_s = seconds_of(self->stock->context->now_us - agent->member->heard_us);
    return NEWS_TASKS * task_s / (NEWS_TASKS * task_s + age_s);
}

static contact *agent_at(const forecast *self, uint32_t place)
{
    return place < self->view->count ? self->view->peers[place] : contacts_own(self->contacts);
}

/* It is the fastest agents that tasks wait for, so one of half their speed counts for an eighth. */
static double pool_contention(const forecast *self)
{
    double sum = 0, weights = 0;
    for (uint32_t place = 0; place <= self->view->count; place++) {
        const contact *agent = agent_at(self, place);
        double task_s = run_s(self, agent);
        double weight = freshness(self, agent, task_s) * member_offered(agent->member) /
                        (task_s * task_s * task_s);
        sum += weight * MIN(contacts_load(self->contacts, agent)->contention, 1);
        weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
}

double forecast_task_s(const forecast *self, const contact *agent)
{
    return run_s(self, agent) + contacts_round_trip_s(self->contacts, agent) +
           stock_move_s(self->stock, self->tasks, agent->member);
}

prospect forecast_appraise(const forecast *self, const contact *agent)
{
    const Load *load = contacts_load(self->contacts, agent);
    uint32_t limit = self->tasks->plan->per_agent;
    double slots = MIN(member_offered(agent->member), limit ? limit : MAX_SLOTS);
    double task_s = forecast_task_s(self, agent);
    double contention =
        smooth(self->contention, MIN(load->contention, 1), freshness(self, agent, task_s));
    double chance = contacts_chance_free(self->contacts, agent, task_s, 1 - contention);
    double ptu_s = pace_slowness(self->pace, agent->member) / member_offered(agent->member);
    return (prospect){.task_s = task_s,
                      .move_s = stock_move_s(self->stock, self->tasks, agent->member),
                      .link_s = contacts_round_trip_s(self->contacts, agent) / 2,
                      .free_slots = chance * CLAMP(load->free, 1, slots),
                      .rate = self->share * slots / task_s,
                      .vql_s = (load->tno + 1.0) * ptu_s};
}

static void appraise_all(forecast *self)
{
    self->fastest_s = G_MAXDOUBLE;
    for (uint32_t place = 0; place <= self->view->count; place++) {
        const contact *agent = agent_at(self, place);
        bool suits = stock_suits(self->stock, self->tasks, agent->member);
        self->agents[place] = suits ? forecast_appraise(self, agent) : (prospect){0};
        if (suits)
            self->fastest_s = MIN(self->fastest_s, self->agents[place].task_s);
    }
}

void forecast_for(forecast *self, const lot *tasks)
{
    if (tasks == self->tasks)
        return;
    const context *core = self->stock->context;
    const member *me = members_self(core->members);
    double slowness = pace_slowness(self->pace, me);
    self->tasks = tasks;
    self->size = stock_run_s(tasks, self->pace, me, slowness) / slowness;
    self->contention = pool_contention(self);
    self->share = MAX(1 - self->contention, LEAST_SHARE);
    appraise_all(self);

    /* Even with no contention, fast agents that should have come back by now are stuck. */
    double age_s = seconds_of(core->now_us - self->stock->since_us);
    self->delay_s =
        MAX(DELAY_PER_AGE * age_s * self->contention / self->share, age_s - self->fastest_s);
}

uint32_t forecast_worth(const forecast *self, const contact *agent)
{
    double task_s = forecast_task_s(self, agent);
    double within_s = task_s - self->delay_s;
    double faster_s = MIN(CLEARLY_FASTER * task_s, within_s);
    if (self->fastest_s >= faster_s)
        return self->tasks->waiting;
    /* A sweep that has spread beyond the view has more of such agents at work. */
    double views = MAX(1, (double)self->contacts->asked->len / VIEW_PEERS);
    double left = (double)self->stock->waiting - TIE_TASKS * self->share;
    for (uint32_t place = 0; place <= self->view->count && left > 0; place++) {
        const prospect *other = &self->agents[place];
        if (other->task_s < faster_s)
            left -= views * (other->rate * (within_s - other->task_s) + other->free_slots);
    }
    return (uint32_t)CLAMP(ceil(left), 0, self->tasks->waiting);
}
