#include "core/balancing/taker.h"

#include "core/balancing/line.h"

#include <math.h>

/* Room stays reserved for an accept no longer than this. A parked request is tried again as often,
 * since what it waits for may also come about at its sender. */
#define ANSWER_US SECOND

#define RECIPES_LISTED 4

/* Contention is measured over the time of this many tasks: some fifty requests, under load. */
#define MEMORY_TASKS 10

/* An accept that awaits its answer. */
typedef struct {
    const member *to;
    int64_t made_us;
    uint64_t ended; /* attempts, by then */
    uint32_t slots; /* 0 for all the room that there was */
} offer;

struct taker {
    context *context;
    const runner *runner;
    line line;
    GArray *offers;
    bool light;

    /* Lent to the latest accept. */
    Resources room;
    job_key recipes[RECIPES_LISTED];

    /* New requests, and those that found no room, both fading since `counted_us`. */
    double arrivals;
    double blocked;
    int64_t counted_us;
    double memory_s;
};

taker *taker_new(context *context, const runner *runner)
{
    taker *self = g_new(taker, 1);
    *self = (taker){context, runner, line_new(context), g_array_new(FALSE, FALSE, sizeof(offer)),
                    .memory_s = 1};
    return self;
}

void taker_destroy(taker *self)
{
    if (!self)
        return;
    line_clear(&self->line);
    g_array_unref(self->offers);
    g_free(self);
}

void taker_on_request(taker *self, const member *from, const Request *request)
{
    line_put(&self->line, from, request);
    self->memory_s = MAX(MEMORY_TASKS * (double)request->task_s, 1e-3);
}

void taker_on_withdraw(taker *self, const member *from)
{
    line_remove(&self->line, from);
}

uint32_t taker_standing(const taker *self)
{
    return self->line.requests->len;
}

static double remembered(const taker *self)
{
    return exp(-seconds_of(self->context->now_us - self->counted_us) / self->memory_s);
}

static void mark_answered(taker *self, standing_request *request, bool had_room)
{
    if (!request->answered && !request->renewal) {
        double kept = remembered(self);
        self->arrivals = self->arrivals * kept + 1;
        self->blocked = self->blocked * kept + !had_room;
        self->counted_us = self->context->now_us;
    }
    request->answered = true;
}

/* One more request, which found room, takes it to 0 as the others are forgotten. */
double taker_contention(const taker *self)
{
    double kept = remembered(self);
    return self->blocked * kept / (self->arrivals * kept + 1);
}

static offer offer_at(const taker *self, guint position)
{
    return g_array_index(self->offers, offer, position);
}

static void settle(taker *self, guint position, const Ticket *ticket)
{
    offer made = offer_at(self, position);
    g_array_remove_index_fast(self->offers, position);
    standing_request *known = line_find(&self->line, made.to);
    if (known && (!known->answered || known->came_us > made.made_us))
        return; /* it has been renewed meanwhile */
    /* If it has been withdrawn, the ticket may be the later word, and its giver counts on it. */
    if (!known)
        known = line_put(&self->line, made.to, &(Request)REQUEST__INIT);
    int64_t now_us = self->context->now_us;
    known->answered = true;
    known->slots = 0;
    known->priority = ticket->priority;
    known->starved = ticket->starved;
    known->since_us = now_us - ticket->waited_us + ticket->handicap_us;
    known->standing = ticket->standing;
    known->ended = made.ended;
    known->parked_until_us = now_us + ANSWER_US;
    if (ticket->standing == STANDING__OVER)
        line_remove(&self->line, made.to);
}

void taker_on_answer(taker *self, const Ticket *ticket)
{
    for (guint i = self->offers->len; ticket->standing != STANDING__OPEN && i-- > 0;)
        if (offer_at(self, i).to->id == ticket->giver &&
            offer_at(self, i).made_us == ticket->asked_us)
            settle(self, i, ticket);
}

/* The accept or its answer was lost, or the asker is gone. If it seems to live it keeps a place,
 * but behind everyone else, so that it wastes no room that another could use. */
static void give_up(taker *self, guint position)
{
    Ticket instead = TICKET__INIT;
    const member *asker = offer_at(self, position).to;
    instead.standing =
        member_is_alive(asker) && line_find(&self->line, asker) ? STANDING__LATER : STANDING__OVER;
    instead.handicap_us = FIRST_LEASE_MS * MS;
    settle(self, position, &instead);
}

/* Sets self->room to what is not reserved. False if an offer has it all. */
static bool find_room(taker *self, const runner_state *state)
{
    bool all_reserved = false;
    self->room = state->room;
    for (guint i = self->offers->len; i-- > 0;) {
        offer made = offer_at(self, i);
        if (context_due(self->context, made.made_us + ANSWER_US)) {
            give_up(self, i);
        } else {
            all_reserved |= !made.slots;
            self->room.cpus -= MIN(self->room.cpus, made.slots);
        }
    }
    return !all_reserved && (self->room.cpus || (state->ahead_us && !self->offers->len));
}

static bool may_accept(const void *owner, const member *from)
{
    const taker *self = owner;
    for (guint i = 0; i < self->offers->len; i++)
        if (offer_at(self, i).to == from)
            return false;
    return from->id == self->context->id || (self->light && !member_is_dead(from));
}

/* A request for a few slots gets only those, so that others need not wait for its answer. */
static void make_offer(taker *self, const standing_request *first, const runner_state *state,
                       Accept *accept)
{
    int64_t now_us = self->context->now_us;
    offer made = {first->from, now_us, state->ended,
                  first->slots < self->room.cpus ? first->slots : 0};
    g_array_append_val(self->offers, made);
    if (made.slots) {
        self->room = (Resources)RESOURCES__INIT;
        self->room.cpus = made.slots;
    }
    accept->asked_us = now_us;
    accept->stood_us = now_us - first->came_us;
    accept->room = &self->room;
    accept->ahead_us = made.slots ? 0 : state->ahead_us;
    accept->recipes = self->recipes;
    accept->n_recipes = runner_recipes(self->runner, self->recipes, RECIPES_LISTED);
    context_due(self->context, now_us + ANSWER_US);
}

const member *taker_choose(taker *self, const runner_state *state, bool light, Accept *accept)
{
    self->light = light;
    if (!find_room(self, state) || !taker_standing(self) ||
        !member_takes_tasks(members_self(self->context->members)))
        return NULL;
    standing_request *first = line_first(&self->line, state->ended, may_accept, self);
    /* A newcomer is not kept waiting behind what has been taken ahead. */
    if (!first || (!self->room.cpus && !state->running_dry && first->answered && !first->starved))
        return NULL;
    mark_answered(self, first, self->room.cpus);
    make_offer(self, first, state, accept);
    return first->from;
}

void taker_tick(taker *self)
{
    line_remove_dead(&self->line);
    for (guint i = self->line.requests->len; i-- > 0;) {
        standing_request *each = line_at(&self->line, i);
        if (each->answered)
            continue;
        mark_answered(self, each, false);
        Busy busy = BUSY__INIT;
        busy.refused = each->at_once;
        if (each->wants_answer && each->from->id != self->context->id)
            context_send(self->context, each->from, &busy);
        if (busy.refused)
            line_remove(&self->line, each->from);
    }
}
