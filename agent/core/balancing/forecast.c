#include "core/balancing/forecast.h"

#include "core/base/smoothing.h"

#include <math.h>

/* Agents this close in speed count as equals. */
#define CLEARLY_FASTER 0.75

/* A peer's word on contention is half believed after this many of its tasks. */
#define NEWS_TASKS 20

static double run_s(const forecast *self, const contact *agent)
{
    return self->size * pace_slowness(self->pace, agent->member);
}

static double freshness(const forecast *self, const contact *agent)
{
    const context *core = self->stock->context;
    if (agent->member->id == core->id)
        return 1;
    if (!agent->member->heard_us)
        return 0;
    double age =
        seconds_of(core->now_us - agent->member->heard_us) / run_s(self, agent) / NEWS_TASKS;
    return 1 / (1 + age * age);
}

static contact *agent_at(const forecast *self, uint32_t place)
{
    return place < self->view->count
               ? self->view->peers[place]
               : contacts_ensure(self->contacts, members_self(self->stock->context->members));
}

/* Each agent counts by its share of the work that the pool can do. */
static double pool_contention(const forecast *self)
{
    double sum = 0, weights = 1e-12;
    for (uint32_t place = 0; place <= self->view->count; place++) {
        const contact *agent = agent_at(self, place);
        double weight = freshness(self, agent) * member_slots(agent->member) / run_s(self, agent);
        sum += weight * MIN(contacts_load(self->contacts, agent)->contention, 1);
        weights += weight;
    }
    return sum / weights;
}

static double share_left(const forecast *self)
{
    return MAX(pow(1 - self->contention, 1), 0.05);
}

double forecast_task_s(const forecast *self, const contact *agent)
{
    return run_s(self, agent) + contacts_round_trip_s(self->contacts, agent);
}

prospect forecast_appraise(const forecast *self, const contact *agent)
{
    const Load *load = contacts_load(self->contacts, agent);
    uint32_t limit = self->tasks->plan->per_agent;
    double slots = MIN(member_slots(agent->member), limit ? limit : MAX_SLOTS);
    double trip_s = contacts_round_trip_s(self->contacts, agent);
    double task_s = run_s(self, agent) + trip_s;
    double usual = 1 - smooth(self->contention, MIN(load->contention, 1), freshness(self, agent));
    double chance = contacts_chance_free(self->contacts, agent, task_s, usual);
    double ptu_s = pace_slowness(self->pace, agent->member) / member_slots(agent->member);
    return (prospect){task_s, trip_s / 2, chance * CLAMP(load->free, 1, slots),
                      self->share * slots / task_s, (load->tno + 1.0) * ptu_s};
}

void forecast_for(forecast *self, const lot *tasks)
{
    if (tasks == self->tasks)
        return;
    const context *core = self->stock->context;
    const member *me = members_self(core->members);
    double slowness = pace_slowness(self->pace, me);
    self->tasks = tasks;
    self->size = pace_expected_s(self->pace, tasks->plan->kind, me, slowness) / slowness;
    self->contention = pool_contention(self);
    self->share = share_left(self);
    self->fastest_s = G_MAXDOUBLE;
    for (uint32_t place = 0; place <= self->view->count; place++) {
        const contact *agent = agent_at(self, place);
        bool suits = stock_suits(self->stock, tasks, agent->member);
        self->agents[place] = suits ? forecast_appraise(self, agent) : (prospect){0};
        if (suits)
            self->fastest_s = MIN(self->fastest_s, self->agents[place].task_s);
    }
    double age_s = seconds_of(core->now_us - self->stock->since_us);
    self->delay_s =
        MAX(1.5 * age_s * self->contention / self->share, 1 * (age_s - self->fastest_s));
}

uint32_t forecast_worth(const forecast *self, double task_s)
{
    double within_s = task_s - self->delay_s;
    double elsewhere = 0;
    for (const prospect *other = self->agents; other <= self->agents + self->view->count; other++)
        if (other->task_s < CLEARLY_FASTER * task_s && other->task_s < within_s)
            elsewhere += other->rate * (within_s - other->task_s) + 1 * other->free_slots;
    /* A sweep that has spread beyond the view has more of such agents at work. */
    elsewhere *= MAX(1, (double)self->contacts->asked->len / VIEW_PEERS);
    return (uint32_t)CLAMP(ceil((double)self->stock->waiting - elsewhere), 0, self->tasks->waiting);
}
