/* What giver.c, requests.c, asking.c and giving.c share. */
#pragma once

#include "core/balancing/forecast.h"
#include "core/balancing/giver.h"
#include "core/balancing/population.h"

struct giver {
    context *context;
    const policy *policy;
    const pace *pace;
    stock *stock;
    taker *taker;
    population *population;
    contacts contacts;
    view view;
    forecast forecast;
    giver_counts counts;

    /* asking.c */
    uint64_t waiting;    /* tasks, after the last tick or transfer */
    job_key front;       /* the first lot then */
    int64_t wave_us;     /* when to think of asking again */
    int64_t waved_us;    /* when it last did */
    uint32_t idle_waves; /* in a row, that found no one worth asking */
    uint64_t waves;
};

static inline contact *giver_own(giver *self)
{
    return contacts_ensure(&self->contacts, members_self(self->context->members));
}

/* Lists the stock afresh, which outdates the forecast. */
void giver_take_stock(giver *self);

/* How many of the lot's tasks the agent should have, given room. Leaves the forecast on the lot,
 * if the agent suits it. */
uint32_t giver_worth(giver *self, const lot *tasks, const contact *agent);

/* requests.c: the agent may be this one. */
void requests_send(giver *self, contact *to, const lot *tasks, double task_s);
void requests_confirm(giver *self, contact *with, int64_t stood_us);
void requests_drop(giver *self, contact *with);
void requests_withdraw_all(giver *self);
void requests_expire(giver *self);

/* Tells the agents where requests stand, if the first lot has a better claim than they know. */
void requests_press(giver *self);
