#include "core/balancing/giver_state.h"
#include "core/keeping/suitability.h"

#include <math.h>

/* One accept, as it is being answered. */
typedef struct {
    const member *to;
    contact *with;
    const Accept *accept;
    Resources room;
    int64_t ahead_us;
    Standing refusal; /* the answer if nothing is given */
    struct {
        lot *tasks;
        uint32_t prompt;
        uint32_t count;
    } gifts[32];
    uint32_t gift_count;
} deal;

/* At most a part of the peer's share of what is left, so that a sweep ends evenly. */
static uint32_t how_many_ahead(const giver *self, const deal *making, const lot *tasks)
{
    double task_s = stock_run_s(tasks, self->pace, making->to, INFINITY) +
                    stock_move_s(self->stock, tasks, making->to);
    uint32_t limit = tasks->plan->per_agent;
    if (!tasks->may_go_ahead || !making->ahead_us || (limit && limit < member_slots(making->to)))
        return 0;
    if (task_s >= seconds_of(AHEAD_US) / 2) /* it gets the next free slot, and no more */
        return !making->accept->room->cpus && !tasks->out;
    double share = tasks->waiting / (2.0 * (self->contacts.asked->len + 1));
    return (uint32_t)CLAMP(seconds_of(making->ahead_us) / task_s, !tasks->out, ceil(share));
}

/* A wide task that is first in line has the room saved up for it, unless it waits for a GPU or for
 * one of its own job, which will free all that it needs at once. */
static bool holds_room(const deal *making, const lot *tasks)
{
    return !making->gift_count && making->refusal == STANDING__OVER &&
           tasks->plan->needs->gpus <= making->room.gpus &&
           (!tasks->job || !job_out_at(tasks->job, making->to->id));
}

static void consider(giver *self, deal *making, lot *tasks, uint32_t lots_left)
{
    uint32_t worth = giver_worth(self, tasks, making->with);
    if (!worth)
        return;
    const Resources *needs = tasks->plan->needs;
    uint32_t most = MIN(worth, stock_allowance(tasks, making->to));
    uint32_t fit = resources_fit(needs, &making->room);
    uint32_t prompt = MIN(most, (fit + lots_left - 1) / lots_left);
    uint32_t ahead = MIN(most - prompt, how_many_ahead(self, making, tasks));
    if (!prompt && !ahead) {
        making->refusal = most && holds_room(making, tasks) ? STANDING__HOLD : STANDING__LATER;
        return;
    }
    making->room.cpus -= prompt * MAX(needs->cpus, 1);
    making->room.mem_bytes -= prompt * needs->mem_bytes;
    making->room.gpus -= prompt * needs->gpus;
    making->ahead_us = ahead ? 0 : making->ahead_us;
    making->gifts[making->gift_count].tasks = tasks;
    making->gifts[making->gift_count].prompt = prompt;
    making->gifts[making->gift_count++].count = prompt + ahead;
    tasks->waiting -= prompt + ahead;
    tasks->out += prompt + ahead;
    tasks->since_us = self->served_us = self->context->now_us;
    self->stock->waiting -= prompt + ahead;
}

static void compose(giver *self, deal *making)
{
    const GArray *lots = self->stock->lots;
    lot *first = stock_first_for(self->stock, making->to);
    guint start = first ? (guint)(first - stock_lot(self->stock, 0)) : 0;
    for (guint i = 0; i < lots->len && making->gift_count < G_N_ELEMENTS(making->gifts); i++) {
        bool served = making->gift_count > 0;
        if (making->refusal == STANDING__HOLD || (served && !making->room.cpus))
            return;
        consider(self, making, stock_lot(self->stock, i == 0 ? start : i - (i <= start)),
                 lots->len - MAX(i, start));
    }
}

/* The lot that the agent would be given next, or NULL. */
static const lot *next_lot(const giver *self, const member *agent)
{
    const lot *next = NULL;
    for (guint i = 0; i < self->stock->lots->len; i++) {
        const lot *each = stock_lot(self->stock, i);
        if (each->waiting && stock_suits(self->stock, each, agent) &&
            (!next ||
             (each->plan->priority == next->plan->priority && each->since_us < next->since_us)))
            next = each;
    }
    return next;
}

/* Says in the ticket whether the request stands, and for what. */
static void conclude(const giver *self, const deal *made, Ticket *ticket)
{
    const lot *next = next_lot(self, made->to);
    Standing standing = made->gift_count ? STANDING__MORE : made->refusal;
    bool holds = standing == STANDING__HOLD;
    if (!next || !(holds || giver_requests_stand(self, made->with)))
        return;
    ticket->standing = standing;
    ticket->priority = made->with->priority = next->plan->priority;
    ticket->starved = made->with->starved = !next->out;
    ticket->handicap_us = holds ? 0 : giver_handicap_us(self, next, made->with);
    ticket->waited_us =
        holds ? self->context->now_us - next->since_us : giver_waited_us(self, next);
}

static void hand_over(giver *self, const deal *made, const Ticket *last)
{
    contact *with = made->with;
    for (uint32_t i = 0; i < made->gift_count; i++) {
        lot *tasks = made->gifts[i].tasks;
        Ticket ticket = *last;
        ticket.standing = i + 1 < made->gift_count ? STANDING__OPEN : last->standing;
        ticket.prompt = made->gifts[i].prompt;
        ticket.has_recipe = wire_has_id(made->accept->recipes, made->accept->n_recipes, tasks->key);
        stock_give(self->stock, tasks, made->gifts[i].count, &ticket);
        with->moved[tasks->batch != NULL] += made->gifts[i].count;
    }
    self->counts.accepted += with->asked && !with->served && with->member->id != self->context->id;
    with->served = true;
    if (!made->room.cpus)
        with->full_us = self->context->now_us;
}

void giver_on_accept(giver *self, const member *from, uint32_t boot, const Accept *accept)
{
    giver_take_stock(self);
    contact *with = contacts_ensure(&self->contacts, from);
    requests_confirm(self, with, accept->stood_us);
    uint64_t waiting = self->stock->waiting;
    deal making = {from, with, accept, *accept->room, .ahead_us = accept->ahead_us};
    making.room.cpus = MIN(making.room.cpus, MAX_SLOTS);
    compose(self, &making);

    Ticket ticket = TICKET__INIT;
    ticket.giver = self->context->id;
    ticket.runner = from->id;
    ticket.boot = boot;
    ticket.asked_us = accept->asked_us;
    conclude(self, &making, &ticket);

    Decline decline = DECLINE__INIT;
    decline.ticket = &ticket;
    if (making.gift_count)
        hand_over(self, &making, &ticket);
    else
        context_send(self->context, from, &decline);
    contacts_set_asked(&self->contacts, with, ticket.standing != STANDING__OVER);
    with->boot = boot;
    self->waiting -= MIN(self->waiting, waiting - self->stock->waiting);
    giver_take_stock(self);
}
