#include "core/balancing/taker.h"

#include <math.h>

/* The room stays reserved for an accept no longer than this. */
#define ANSWER_US SECOND

#define RECIPES_LISTED 4

/* Contention is measured over the time of this many tasks. */
#define MEMORY_TASKS 20

typedef struct {
    const member *from;
    int64_t since_us;
    int32_t priority;
    bool starved;
    bool wants_answer;
    bool at_once;
    bool first; /* it did not replace another */
    int64_t came_us;
    bool answered;     /* with an accept, a busy, or silence */
    Standing standing; /* LATER and HOLD last until `ended` has moved on */
    uint64_t ended;
    int64_t parked_us;
} standing_request;

struct taker {
    context *context;
    const runner *runner;
    GArray *requests;
    const member *accepted; /* NULL unless an answer is awaited */
    int64_t accepted_us;
    uint64_t ended; /* attempts, when it was accepted */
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
    *self = (taker){context, runner,
                    .requests = g_array_new(FALSE, FALSE, sizeof(standing_request)), .memory_s = 1};
    return self;
}

void taker_destroy(taker *self)
{
    if (!self)
        return;
    g_array_unref(self->requests);
    g_free(self);
}

static standing_request *request_at(const taker *self, guint position)
{
    return &g_array_index(self->requests, standing_request, position);
}

static standing_request *find(const taker *self, const member *from)
{
    for (guint i = 0; i < self->requests->len; i++)
        if (request_at(self, i)->from == from)
            return request_at(self, i);
    return NULL;
}

void taker_on_withdraw(taker *self, const member *from)
{
    const standing_request *known = find(self, from);
    if (known)
        g_array_remove_index(self->requests, (guint)(known - request_at(self, 0)));
}

void taker_on_request(taker *self, const member *from, const Request *request)
{
    int64_t now_us = self->context->now_us;
    standing_request fresh = {from,
                              now_us - request->waited_us,
                              request->priority,
                              request->starved,
                              .wants_answer = request->wants_answer,
                              .at_once = request->at_once,
                              .first = !find(self, from),
                              .came_us = now_us,
                              .standing = STANDING__MORE};
    taker_on_withdraw(self, from);
    g_array_append_val(self->requests, fresh);
    self->memory_s = MAX(MEMORY_TASKS * request->task_s, 1e-3);
}

static double remembered(const taker *self)
{
    return exp(-seconds_of(self->context->now_us - self->counted_us) / self->memory_s);
}

static void mark_answered(taker *self, standing_request *request, bool had_room)
{
    if (!request->answered && request->first) {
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

void taker_on_answer(taker *self, const Ticket *ticket)
{
    const member *giver = self->accepted;
    if (!giver || ticket->giver != giver->id || ticket->asked_us != self->accepted_us ||
        ticket->standing == STANDING__OPEN)
        return;
    self->accepted = NULL;
    standing_request *known = find(self, giver);
    if (!known || !known->answered) /* it has been withdrawn or renewed meanwhile */
        return;
    if (ticket->standing == STANDING__OVER) {
        taker_on_withdraw(self, giver);
        return;
    }
    known->since_us = self->context->now_us - ticket->waited_us;
    known->priority = ticket->priority;
    known->starved = ticket->starved;
    known->standing = ticket->standing;
    known->ended = self->ended;
    known->parked_us = self->context->now_us;
}

uint32_t taker_standing(const taker *self)
{
    return self->requests->len;
}

/* What it waits for may also come about at its sender, so it is tried again now and then. */
static bool is_parked(taker *self, const standing_request *request, const runner_state *state)
{
    return request->standing != STANDING__MORE && request->ended == state->ended &&
           !context_due(self->context, request->parked_us + ANSWER_US);
}

static bool goes_before(const standing_request *first, const standing_request *second)
{
    if (first->priority != second->priority)
        return first->priority > second->priority;
    if (first->starved != second->starved)
        return first->starved;
    return first->since_us < second->since_us;
}

static standing_request *first_in_line(taker *self, const runner_state *state, bool light)
{
    standing_request *first = NULL;
    for (guint i = 0; i < self->requests->len; i++) {
        standing_request *each = request_at(self, i);
        bool eligible =
            each->from->id == self->context->id || (light && !member_is_dead(each->from));
        if (eligible && (each->standing == STANDING__HOLD || !is_parked(self, each, state)) &&
            (!first || goes_before(each, first)))
            first = each;
    }
    return first && is_parked(self, first, state) ? NULL : first;
}

/* The accept or its answer was lost, or its addressee is gone. Others have their turn first. */
static void give_up(taker *self)
{
    standing_request *known = find(self, g_steal_pointer(&self->accepted));
    if (known && (known->at_once || !member_is_alive(known->from))) {
        taker_on_withdraw(self, known->from);
    } else if (known) {
        known->standing = STANDING__LATER;
        known->ended = self->ended;
        known->since_us = self->context->now_us;
        known->parked_us = self->context->now_us + ANSWER_US;
        known->starved = false;
    }
}

const member *taker_choose(taker *self, runner_state *state, bool light, Accept *accept)
{
    context *core = self->context;
    if (self->accepted && context_due(core, self->accepted_us + ANSWER_US))
        give_up(self);
    if (self->accepted || !member_is_working(members_self(core->members)) ||
        (!state->room.cpus && !state->ahead_us))
        return NULL;
    standing_request *first = first_in_line(self, state, light);
    /* A newcomer is not kept waiting behind what has been taken ahead. */
    if (!first || (!state->room.cpus && !state->running_dry && first->answered && !first->starved))
        return NULL;
    mark_answered(self, first, state->room.cpus);
    accept->stood_us = core->now_us - first->came_us;
    self->accepted = first->from;
    self->accepted_us = accept->asked_us = core->now_us;
    self->ended = state->ended;
    accept->room = &state->room;
    accept->ahead_us = state->ahead_us;
    accept->recipes = self->recipes;
    accept->n_recipes = runner_recipes(self->runner, self->recipes, RECIPES_LISTED);
    context_due(core, self->accepted_us + ANSWER_US);
    return first->from;
}

void taker_tick(taker *self)
{
    for (guint i = self->requests->len; i-- > 0;) {
        standing_request *each = request_at(self, i);
        if (each->answered)
            continue;
        mark_answered(self, each, false);
        Busy busy = BUSY__INIT;
        busy.refused = each->at_once;
        if (each->wants_answer && each->from->id != self->context->id)
            context_send(self->context, each->from, &busy);
        if (busy.refused)
            g_array_remove_index(self->requests, i);
    }
}
