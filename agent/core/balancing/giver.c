#include "core/balancing/giver_state.h"

giver *giver_new(context *context, const policy *policy, const pace *pace, stock *stock,
                 taker *taker)
{
    giver *self = g_new(giver, 1);
    *self = (giver){context,
                    policy,
                    pace,
                    stock,
                    taker,
                    population_new(policy, &context->random),
                    contacts_new(context),
                    .forecast = {stock, pace, &self->contacts, &self->view}};
    return self;
}

void giver_destroy(giver *self)
{
    if (!self)
        return;
    population_destroy(self->population);
    contacts_clear(&self->contacts);
    g_free(self);
}

void giver_take_stock(giver *self)
{
    stock_take(self->stock);
    view_update(&self->view, &self->contacts, 0);
    self->forecast.tasks = NULL;
}

uint32_t giver_worth(giver *self, const lot *tasks, const contact *agent)
{
    if (!stock_suits(self->stock, tasks, agent->member))
        return 0;
    forecast_for(&self->forecast, tasks);
    if (self->policy->kind == POLICY_PAPER)
        return tasks->waiting;
    return forecast_worth(&self->forecast, forecast_task_s(&self->forecast, agent));
}

giver_counts giver_tally(const giver *self)
{
    return self->counts;
}

uint64_t giver_moved(const giver *self, const member *to, bool passed_on)
{
    const contact *known = contacts_find(&self->contacts, to);
    return known ? known->moved[passed_on] : 0;
}
