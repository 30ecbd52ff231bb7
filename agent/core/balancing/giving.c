#include "core/balancing/giver_state.h"

#include <math.h>

/* Agents this close in speed count as equals. */
#define CLEARLY_FASTER 0.75

/* What it costs to move a task at all. */
#define MOVE_S 0.005

double giver_task_s(const giver *self, const lot *tasks, const member *agent)
{
    return pace_expected_s(self->pace, tasks->plan->kind, agent, pace_slowness(self->pace, agent));
}

/* How many of the tasks `other` would finish for us within `within_s`. */
static double output_of(const giver *self, const lot *tasks, const member *other, double within_s)
{
    double task_s = giver_task_s(self, tasks, other) + MOVE_S;
    if (task_s > CLEARLY_FASTER * within_s || !stock_suits(self->stock, tasks, other))
        return 0;
    double each = within_s / task_s - 1 + view_chance_free(self->context, other, task_s);
    return MIN(member_slots(other), tasks->plan->per_agent ? tasks->plan->per_agent : MAX_SLOTS) *
           each / (1 + view_rivals(self->context, other, giver_has_asked(self, other)));
}

uint32_t giver_worth(const giver *self, const lot *tasks, const member *agent)
{
    double task_s = giver_task_s(self, tasks, agent);
    double elsewhere = output_of(self, tasks, members_self(self->context->members), task_s);
    for (uint32_t i = 0; i < self->view.count; i++)
        elsewhere += output_of(self, tasks, self->view.peers[i], task_s);
    /* The longer that no faster agent has taken one, the less they are to be counted on. */
    elsewhere *= MAX(0, 1 - seconds_of(self->context->now_us - tasks->since_us) / task_s);
    return (uint32_t)CLAMP(ceil((double)self->stock->waiting - elsewhere), 0, tasks->waiting);
}

/* One accept, as it is being answered. */
typedef struct {
    const member *to;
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

static uint32_t how_many_fit(const Resources *needs, const Resources *room)
{
    uint64_t count = room->cpus / MAX(needs->cpus, 1);
    count = needs->mem_bytes ? MIN(count, room->mem_bytes / needs->mem_bytes) : count;
    return (uint32_t)(needs->gpus ? MIN(count, room->gpus / needs->gpus) : count);
}

/* At most a part of the peer's share of what is left, so that a sweep ends evenly. */
static uint32_t how_many_ahead(const giver *self, const deal *making, const lot *tasks)
{
    double task_s = pace_expected_s(self->pace, tasks->plan->kind, making->to, INFINITY);
    uint32_t limit = tasks->plan->per_agent;
    if (!tasks->may_go_ahead || !making->ahead_us || (limit && limit < member_slots(making->to)))
        return 0;
    if (task_s >= seconds_of(AHEAD_US) / 2) /* it gets the next free slot, and no more */
        return !making->accept->room->cpus && !tasks->out;
    double share = tasks->waiting / (2.0 * (self->asked->len + 1));
    return (uint32_t)MIN(seconds_of(making->ahead_us) / task_s, ceil(share));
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
    uint32_t worth =
        stock_suits(self->stock, tasks, making->to) ? giver_worth(self, tasks, making->to) : 0;
    if (!worth)
        return;
    const Resources *needs = tasks->plan->needs;
    uint32_t most = MIN(worth, stock_allowance(tasks, making->to));
    uint32_t fit = how_many_fit(needs, &making->room);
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
    tasks->since_us = self->context->now_us;
    self->stock->waiting -= prompt + ahead;
}

static void compose(giver *self, deal *making)
{
    const GArray *lots = self->stock->lots;
    for (guint i = 0; i < lots->len && making->gift_count < G_N_ELEMENTS(making->gifts); i++) {
        bool served = making->gift_count > 0;
        if (making->refusal == STANDING__HOLD || (served && !making->room.cpus))
            return;
        consider(self, making, stock_lot(self->stock, i), lots->len - i);
    }
}

/* Says in the ticket whether the request stands, and for what. */
static void conclude(const giver *self, const deal *made, Ticket *ticket)
{
    const lot *next = NULL;
    for (guint i = 0; i < self->stock->lots->len; i++) {
        const lot *each = stock_lot(self->stock, i);
        if (each->waiting && stock_suits(self->stock, each, made->to) &&
            (!next ||
             (each->plan->priority == next->plan->priority && each->since_us < next->since_us)))
            next = each;
    }
    ticket->standing = !next ? STANDING__OVER : made->gift_count ? STANDING__MORE : made->refusal;
    ticket->waited_us = next ? self->context->now_us - next->since_us : 0;
    ticket->priority = next ? next->plan->priority : 0;
}

static void hand_over(giver *self, const deal *made, contact *with, const Ticket *last)
{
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
}

void giver_on_accept(giver *self, const member *from, uint32_t boot, const Accept *accept)
{
    stock_take(self->stock);
    deal making = {
        .to = from, .accept = accept, .room = *accept->room, .ahead_us = accept->ahead_us};
    making.room.cpus = MIN(making.room.cpus, MAX_SLOTS);
    compose(self, &making);

    Ticket ticket = TICKET__INIT;
    ticket.giver = self->context->id;
    ticket.runner = from->id;
    ticket.boot = boot;
    ticket.asked_us = accept->asked_us;
    conclude(self, &making, &ticket);

    contact *with = giver_contact(self, from);
    Decline decline = DECLINE__INIT;
    decline.ticket = &ticket;
    if (making.gift_count)
        hand_over(self, &making, with, &ticket);
    else
        context_send(self->context, from, &decline);
    with->asked_us = self->context->now_us;
    if (ticket.standing == STANDING__OVER)
        giver_drop_request(self, with);
    if (self->unanswered && --self->unanswered == 0)
        self->decide_us = 0;
    stock_take(self->stock);
}
