/* Answers an accept: shares the peer's room among the lots, and says what the request is for now.
 */
#include "core/balancing/giver_state.h"
#include "core/base/job_order.h"
#include "core/base/resources.h"

#include <math.h>

#define MOST_GIFTS 32

typedef struct {
    lot *tasks;
    uint32_t most;   /* that the peer should have */
    uint32_t prompt; /* of the count, those that start at once */
    uint32_t count;
} gift;

/* One accept, as it is being answered. */
typedef struct {
    const member *to;
    contact *with;
    const Accept *accept;
    Resources room;
    const lot *pushed; /* the lot that the room was presumed for; NULL if the accept is real */
    bool may_go_ahead;
    bool is_wanted;  /* some lot would use this peer, given room */
    const lot *wide; /* the first lot that waits for more room there, or NULL */
    gift gifts[MOST_GIFTS];
    uint32_t gift_count;
    uint32_t given; /* tasks */
} deal;

static void give(giver *self, deal *making, gift *to, uint32_t count)
{
    if (!count)
        return;
    to->count += count;
    making->given += count;
    to->tasks->waiting -= count;
    to->tasks->out += count;
    to->tasks->due_us += self->context->now_us - to->tasks->since_us;
    to->tasks->since_us = self->served_us = self->context->now_us;
    self->stock->waiting -= count;
}

static void give_prompt(giver *self, deal *making, gift *to, uint32_t sharers)
{
    const Resources *needs = to->tasks->plan->needs;
    uint32_t fit = resources_fit(needs, &making->room);
    uint32_t count = MIN(to->most - to->count, (fit + sharers - 1) / sharers);
    resources_take(&making->room, needs, count);
    to->prompt += count;
    give(self, making, to, count);
}

/* No room is saved while the job's own tasks fill the agent, since the first of those to end frees
 * all that is needed. The count may include one that has just ended, which the room then shows. */
static bool could_fit_another(const deal *making, const gift *to)
{
    const lot *tasks = to->tasks;
    Resources in_use = member_resources(making->to);
    if (making->room.cpus)
        resources_take(&in_use, &making->room, 1);
    uint32_t there = to->count + (tasks->job ? job_out_at(tasks->job, making->to->id) : 0);
    return member_places(making->to, tasks->plan->needs) >
           MIN(there, resources_fit(tasks->plan->needs, &in_use));
}

/* What a wide task needs is kept from the lots behind it. */
static void save_room(deal *making, const gift *to)
{
    const Resources *needs = to->tasks->plan->needs;
    if (!resources_are_wide(needs) || to->count == to->most || !making->accept->has_all ||
        resources_fit(needs, &making->room) || !could_fit_another(making, to))
        return;
    making->wide = making->wide ? making->wide : to->tasks;
    to->tasks->saves_room = true;
    making->may_go_ahead &= needs->cpus <= making->room.cpus;
    resources_take(&making->room, needs, 1);
}

/* The lots in the order in which this peer gets them: as they are, but for the one at `start`. */
static lot *lot_in_turn(const giver *self, guint start, guint turn)
{
    return stock_lot(self->stock, turn == 0 ? start : turn - (turn <= start));
}

/* Lots of one priority share the room evenly, and then take what the others have left. Returns the
 * turn of the first lot of a lower priority. */
static guint serve_priority(giver *self, deal *making, guint start, guint turn)
{
    int32_t priority = lot_in_turn(self, start, turn)->plan->priority;
    guint end = turn;
    while (end < self->stock->lots->len &&
           lot_in_turn(self, start, end)->plan->priority == priority)
        end++;
    uint32_t first_gift = making->gift_count;
    for (; turn < end && making->gift_count < MOST_GIFTS; turn++) {
        lot *tasks = lot_in_turn(self, start, turn);
        uint32_t worth = giver_worth(self, tasks, making->with);
        making->is_wanted |= worth > 0;
        gift *added = &making->gifts[making->gift_count];
        *added = (gift){.tasks = tasks,
                        .most = worth ? MIN(worth, stock_allowance(tasks, making->to)) : 0};
        tasks->is_unusable = !added->most;
        if (!added->most || priority < making->accept->least_priority ||
            (making->pushed && !pushing_suits(tasks, making->to, making->pushed->size)))
            continue;
        give_prompt(self, making, added, end - turn);
        if (!added->count)
            save_room(making, added);
        making->gift_count += added->count || !resources_are_wide(tasks->plan->needs);
    }
    for (uint32_t i = first_gift; i < making->gift_count; i++)
        give_prompt(self, making, &making->gifts[i], 1);
    for (uint32_t i = first_gift; end < self->stock->lots->len && i < making->gift_count; i++)
        save_room(making, &making->gifts[i]);
    return end;
}

/* Lots get tasks ahead in their order, and none overtakes a lot that has to wait for a free slot.
 */
static void give_ahead(giver *self, deal *making)
{
    const Accept *accept = making->accept;
    uint32_t held = accept->held, starting = making->given;
    for (uint32_t i = 0; making->may_go_ahead && i < making->gift_count; i++) {
        gift *to = &making->gifts[i];
        uint32_t count = ahead_count(self, to->tasks, making->with, accept->turnover, starting);
        count -= MIN(count, held);
        if (!count && !making->given && accept->may_overtake && !to->tasks->out)
            count = ahead_is_allowed(to->tasks, making->to);
        count = MIN(count, to->most - to->count);
        give(self, making, to, count);
        held += count;
        making->may_go_ahead = to->count == to->most || resources_are_wide(to->tasks->plan->needs);
    }
}

static void compose(giver *self, deal *making)
{
    lot *first = stock_first_for(self->stock, making->to);
    guint start = first ? (guint)(first - stock_lot(self->stock, 0)) : 0;
    for (guint turn = 0; turn < self->stock->lots->len;)
        turn = serve_priority(self, making, start, turn);
    give_ahead(self, making);
}

static job_rank rank_by_turn(const lot *tasks)
{
    return (job_rank){.priority = tasks->plan->priority, .due_us = tasks->due_us};
}

/* The lot that the agent would be given next, or NULL. */
static const lot *next_lot(const giver *self, const member *agent, bool only_usable)
{
    const lot *next = NULL;
    for (guint i = 0; i < self->stock->lots->len; i++) {
        const lot *each = stock_lot(self->stock, i);
        if (each->waiting && !each->saves_room && !(only_usable && each->is_unusable) &&
            stock_suits(self->stock, each, agent) &&
            (!next || job_rank_compare(rank_by_turn(each), rank_by_turn(next)) < 0))
            next = each;
    }
    return next;
}

/* Says in the ticket whether the request stands, and for what. */
static void conclude(giver *self, const deal *made, Ticket *ticket)
{
    const lot *first = next_lot(self, made->to, false), *usable = next_lot(self, made->to, true);
    const lot *narrow = usable ? usable : first;
    const lot *next = narrow ? narrow : made->wide;
    if (!next || !made->is_wanted || !(made->wide || giver_requests_stand(self, made->with)))
        return;
    bool outranked = usable && next->plan->priority < made->accept->least_priority;
    ticket->standing = narrow && (made->given || outranked) ? STANDING__MORE : STANDING__LATER;
    ticket->priority = made->with->priority = next->plan->priority;
    ticket->later_priority = (first ? first : next)->plan->priority;
    ticket->starved = made->with->starved = !next->out;
    ticket->handicap_us = giver_handicap_us(self, next, made->with);
    ticket->run_s = (float)stock_run_s(self->stock, next, made->to, 0);
    ticket->waited_us = giver_waited_us(self, next);
    ticket->slots = stock_slots(self->stock);
    ticket->ahead_us = made->given ? ahead_depth_us(self, next, made->with) : 0;
    if (made->wide)
        requests_reserve(self, made->with, made->wide);
}

static void hand_over(giver *self, const deal *made, const Ticket *last)
{
    contact *with = made->with;
    uint32_t left = made->given;
    for (const gift *each = made->gifts; left; left -= each++->count) {
        if (!each->count)
            continue;
        Ticket ticket = *last;
        ticket.standing = each->count < left ? STANDING__OPEN : last->standing;
        ticket.prompt = made->pushed ? 0 : each->prompt;
        ticket.has_recipe =
            wire_has_id(made->accept->recipes, made->accept->n_recipes, each->tasks->key);
        stock_give(self->stock, each->tasks, each->count, &ticket);
        with->moved[each->tasks->batch != NULL] += each->count;
    }
    self->counts.accepted += with->asked && !with->served && with->member->id != self->context->id;
    with->served = true;
    if (!made->room.cpus && !made->pushed)
        with->full_us = self->context->now_us;
}

static deal make_deal(giver *self, contact *with, const Accept *accept, const lot *pushed)
{
    deal making = {.to = with->member,
                   .with = with,
                   .accept = accept,
                   .room = *accept->room,
                   .pushed = pushed,
                   .may_go_ahead = accept->may_go_ahead};
    making.room.cpus = MIN(making.room.cpus, MAX_SLOTS);
    compose(self, &making);
    return making;
}

static void answer(giver *self, const deal *made, uint32_t boot)
{
    Ticket ticket = TICKET__INIT;
    ticket.giver = self->context->id;
    ticket.runner = made->to->id;
    ticket.boot = boot;
    ticket.asked_us = made->accept->asked_us;
    ticket.pushed = made->pushed != NULL;
    conclude(self, made, &ticket);

    Decline decline = DECLINE__INIT;
    decline.ticket = &ticket;
    if (made->given)
        hand_over(self, made, &ticket);
    else
        context_send(self->context, made->to, &decline);
    contacts_set_asked(&self->contacts, made->with, ticket.standing != STANDING__OVER);
    made->with->boot = boot;
    self->waiting -= MIN(self->waiting, made->given);
    giver_take_stock(self);
}

void giver_on_accept(giver *self, const member *from, uint32_t boot, const Accept *accept)
{
    giver_take_stock(self);
    contact *with = contacts_ensure(&self->contacts, from);
    requests_confirm(self, with);
    with->refuses_pushes = false;
    deal made = make_deal(self, with, accept, NULL);
    answer(self, &made, boot);
}

bool giving_push(giver *self, contact *to, const lot *tasks, const Accept *presumed, double task_s)
{
    deal made = make_deal(self, to, presumed, tasks);
    if (!made.given)
        return false;
    to->pushed = contacts_unseen_pushes(to) + made.given;
    to->pushed_us = self->context->now_us;
    requests_note(self, to, task_s);
    answer(self, &made, to->member->clock_boot);
    return true;
}
