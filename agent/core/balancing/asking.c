#include "core/balancing/giver_state.h"

#include <math.h>

/* Beyond this, messages double for a gain of about 5%. */
#define REQUESTS_PER_TASK 8

/* A request that has stood this long without a word may have been lost, and is made again. */
#define STANDS_US (5 * SECOND)

#define WAVE_US (100 * MS)
#define LEAST_GAP_US (5 * MS)

giver *giver_new(context *context, const policy *policy, const pace *pace, stock *stock,
                 taker *taker)
{
    giver *self = g_new(giver, 1);
    *self = (giver){context,
                    pace,
                    stock,
                    taker,
                    population_new(policy, &context->random),
                    .contacts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                    .asked = g_ptr_array_new()};
    return self;
}

void giver_destroy(giver *self)
{
    if (!self)
        return;
    population_destroy(self->population);
    g_ptr_array_unref(self->asked);
    g_hash_table_unref(self->contacts);
    g_free(self);
}

contact *giver_contact(giver *self, const member *with)
{
    contact *known = g_hash_table_lookup(self->contacts, with);
    if (!known) {
        known = g_memdup2(&(contact){.member = with}, sizeof(contact));
        g_hash_table_insert(self->contacts, (void *)with, known);
    }
    return known;
}

bool giver_has_asked(const giver *self, const member *peer)
{
    const contact *known = g_hash_table_lookup(self->contacts, peer);
    return known && known->asked;
}

void giver_drop_request(giver *self, contact *with)
{
    with->asked = false;
    g_ptr_array_remove(self->asked, with);
}

giver_counts giver_tally(const giver *self)
{
    return self->counts;
}

uint64_t giver_moved(const giver *self, const member *to, bool passed_on)
{
    const contact *known = g_hash_table_lookup(self->contacts, to);
    return known ? known->moved[passed_on] : 0;
}

/* The first lot that the agent would be given some of; NULL if there is none. */
static const lot *lot_for(const giver *self, const member *agent)
{
    for (guint i = 0; i < self->stock->lots->len; i++) {
        const lot *tasks = stock_lot(self->stock, i);
        if (stock_suits(self->stock, tasks, agent) && giver_worth(self, tasks, agent))
            return tasks;
    }
    return NULL;
}

static Request request_for(const giver *self, const lot *tasks)
{
    Request request = REQUEST__INIT;
    request.waited_us = self->context->now_us - tasks->since_us;
    request.priority = tasks->plan->priority;
    return request;
}

void giver_ask_self(giver *self)
{
    const member *me = members_self(self->context->members);
    contact *own = giver_contact(self, me);
    view_fill(&self->view, self->context);
    if (!self->stock->at_home) {
        own->asked = false;
        taker_on_withdraw(self->taker, me);
        return;
    }
    job_key first = stock_lot(self->stock, 0)->key;
    bool stands = own->asked && first == self->own_first &&
                  !context_due(self->context, own->asked_us + STANDS_US);
    const lot *tasks = stands ? NULL : lot_for(self, me);
    if (!tasks)
        return;
    Request request = request_for(self, tasks);
    taker_on_request(self->taker, me, &request);
    self->own_first = first;
    own->asked = true;
    own->asked_us = self->context->now_us;
}

static prospect appraise(giver *self, const lot *tasks, const member *peer, bool asked)
{
    context *core = self->context;
    double task_s = giver_task_s(self, tasks, peer);
    double chance = view_chance_free(core, peer, task_s);
    double sampled = CLAMP(chance + rng_between(&core->random, -0.25, 0.25), 0, 0.95);
    return (prospect){task_s, sampled * MAX(peer->load.free, 1),
                      member_slots(peer) / task_s / (1 + view_rivals(core, peer, asked))};
}

static void count_standing(giver *self, outlook *ahead, const member *peer)
{
    const lot *tasks = lot_for(self, peer);
    if (!tasks)
        return;
    prospect standing = appraise(self, tasks, peer, true);
    ahead->standing_rate += standing.rate;
    ahead->standing_slots += standing.rate * standing.task_s;
}

static void survey(giver *self, outlook *ahead, const lot **lots)
{
    for (uint32_t bit = 0; bit < self->view.count; bit++) {
        const member *peer = self->view.peers[bit];
        lots[bit] = giver_has_asked(self, peer) ? NULL : lot_for(self, peer);
        if (!lots[bit])
            continue;
        ahead->eligible |= (bit_vector)1 << bit;
        ahead->prospects[bit] = appraise(self, lots[bit], peer, false);
    }
    count_standing(self, ahead, members_self(self->context->members));
    for (guint i = 0; i < self->asked->len; i++)
        count_standing(self, ahead, ((contact *)self->asked->pdata[i])->member);
    fitness_prepare(ahead);
}

static void ask(giver *self, const member *peer, const lot *tasks)
{
    Request request = request_for(self, tasks);
    context_send(self->context, peer, &request);
    contact *with = giver_contact(self, peer);
    with->asked = true;
    with->served = false;
    with->asked_us = self->context->now_us;
    g_ptr_array_add(self->asked, with);
    self->counts.requests++;
    self->unanswered++;
}

static void decide(giver *self)
{
    uint64_t most = REQUESTS_PER_TASK * self->stock->waiting;
    outlook ahead = {.waiting = (double)self->stock->waiting,
                     .most_bits = (uint32_t)MIN(most - MIN(most, self->asked->len), VIEW_PEERS)};
    const lot *lots[VIEW_PEERS];
    view_rotate(&self->view, self->context);
    survey(self, &ahead, lots);
    self->unanswered = 0;
    if (!ahead.eligible || !ahead.most_bits)
        return;
    self->counts.decisions++;
    bit_vector chosen = population_evolve(self->population, &ahead);
    for (uint32_t bit = 0; bit < self->view.count; bit++)
        if (chosen >> bit & 1)
            ask(self, self->view.peers[bit], lots[bit]);
}

static void withdraw(giver *self, bool all)
{
    for (guint i = self->asked->len; i-- > 0;) {
        contact *with = self->asked->pdata[i];
        if (all)
            context_send(self->context, with->member, &(Withdraw)WITHDRAW__INIT);
        if (all || self->context->now_us >= with->asked_us + STANDS_US)
            giver_drop_request(self, with);
    }
}

/* A peer that is busy with a sweep hears at once that another job has come to the front. */
static void renew_requests(giver *self, const lot *first)
{
    Request request = request_for(self, first);
    for (guint i = 0; i < self->asked->len; i++) {
        const contact *with = self->asked->pdata[i];
        if (with->served && stock_suits(self->stock, first, with->member))
            context_send(self->context, with->member, &request);
    }
}

void giver_ask_peers(giver *self, bool heavy)
{
    context *core = self->context;
    if (!self->stock->waiting) {
        withdraw(self, true);
        self->decided_for = 0;
        return;
    }
    const lot *first = stock_lot(self->stock, 0);
    if (self->stock->waiting > self->decided_for) {
        self->decide_us = self->decided_for ? MIN(self->decide_us, core->now_us + LEAST_GAP_US) : 0;
        if (!first->out && first->since_us == core->now_us)
            renew_requests(self, first);
    }
    self->decided_for = self->stock->waiting;
    if (!context_due(core, self->decide_us))
        return;
    withdraw(self, false);
    if (heavy)
        decide(self);
    self->decide_us = core->now_us + WAVE_US;
    context_due(core, self->decide_us);
}

void giver_on_busy(giver *self, const member *from, const Busy *busy)
{
    if (busy->refused)
        giver_drop_request(self, giver_contact(self, from));
    if (self->unanswered && --self->unanswered == 0)
        self->decide_us = 0;
}
