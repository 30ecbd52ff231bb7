#include "core/data/supply.h"

#include "core/base/smoothing.h"

#define AT_ONCE 8

/* Gigabit Ethernet, until a transfer shows otherwise. */
#define USUAL_BANDWIDTH 110e6
#define BANDWIDTH_GAIN 0.3

/* A home has its own work to do, so another replica wins a near tie. Ties among the rest are
 * broken by chance, or all would ask the same. */
#define HOME_TOLL 1.3
#define LUCK 0.1

/* When every replica has refused, a tenth of a transfer is lost at most by waiting. Each round in
 * which none even had it doubles the wait. */
#define RETRY_SHARE 0.1
#define LEAST_RETRY_US (5 * MS)
#define MOST_RETRY_US (10 * SECOND)
#define HOPE_US MINUTE

typedef struct {
    uint64_t id;
    holding *wanted;
    whereabouts where;
    bool wished;          /* in this tick */
    const member *source; /* NULL unless a transfer is under way */
    int64_t began_us;
    GPtrArray *refusers; /* in this round */
    uint32_t vain_rounds;
    int64_t retry_us;
    int64_t seen_us; /* when some agent last had it */
    bool cramped;
} wish;

struct supply {
    context *context;
    GHashTable *wishes;
    GPtrArray *in_order; /* those of this tick */
    GArray *bandwidths;  /* from each member, by position; 0 until measured */
    uint32_t pulling;
    uint32_t pulling_bulk;
};

static void wish_destroy(void *data)
{
    g_ptr_array_unref(((wish *)data)->refusers);
    g_free(data);
}

supply *supply_new(context *context)
{
    supply *self = g_new(supply, 1);
    *self = (supply){.context = context,
                     .wishes = id_table_new(wish_destroy),
                     .in_order = g_ptr_array_new(),
                     .bandwidths = g_array_new(FALSE, TRUE, sizeof(double))};
    return self;
}

void supply_destroy(supply *self)
{
    if (!self)
        return;
    g_hash_table_unref(self->wishes);
    g_ptr_array_unref(self->in_order);
    g_array_unref(self->bandwidths);
    g_free(self);
}

supply_state supply_want(supply *self, holding *wanted, const whereabouts *where)
{
    if (wanted->present)
        return SUPPLY_HERE;
    context *core = self->context;
    wish *made = id_table_find(self->wishes, wanted->name.id);
    if (!made) {
        made = g_new(wish, 1);
        *made = (wish){.id = wanted->name.id,
                       .wanted = depot_pin(core->depot, wanted->name),
                       .refusers = g_ptr_array_new(),
                       .seen_us = core->now_us};
        g_hash_table_add(self->wishes, made);
    }
    if (!made->wished) {
        made->where = *where;
        g_ptr_array_add(self->in_order, made);
    }
    made->wished = true;
    if (made->cramped)
        return SUPPLY_NO_ROOM;
    bool forlorn = made->vain_rounds && !made->source && core->now_us > made->seen_us + HOPE_US;
    return forlorn ? SUPPLY_NOWHERE : SUPPLY_COMING;
}

static double usual_bandwidth(const supply *self)
{
    return self->context->load.bandwidth > 0 ? self->context->load.bandwidth : USUAL_BANDWIDTH;
}

double supply_move_s(const supply *self, const member *agent, double bytes)
{
    return bytes / (agent->load.bandwidth >= 1 ? agent->load.bandwidth : usual_bandwidth(self));
}

static double *bandwidth_from(const supply *self, const member *source)
{
    if (source->position >= self->bandwidths->len)
        g_array_set_size(self->bandwidths, source->position + 1);
    return &g_array_index(self->bandwidths, double, source->position);
}

static bool is_bulky(const wish *made)
{
    return made->wanted->name.size_bytes > BULKY_BYTES;
}

static void measure(supply *self, const wish *met)
{
    Load *load = &self->context->load;
    double *known = bandwidth_from(self, met->source);
    double seen = (double)met->wanted->name.size_bytes /
                  seconds_of(MAX(self->context->now_us - met->began_us, 1));
    *known = smooth(*known, seen, *known > 0 ? BANDWIDTH_GAIN : 1);
    load->bandwidth =
        (float)smooth(load->bandwidth, seen, load->bandwidth > 0 ? BANDWIDTH_GAIN : 1);
}

void supply_on_pulled(supply *self, uint64_t id, pull_verdict verdict)
{
    context *core = self->context;
    wish *made = id_table_find(self->wishes, id);
    if (!made || !made->source)
        return;
    self->pulling--;
    self->pulling_bulk -= is_bulky(made);
    parcel name = made->wanted->name;
    if (verdict == PULL_DONE && is_bulky(made))
        measure(self, made);
    if (verdict == PULL_DONE)
        depot_stock(core->depot, name);
    else if (verdict != PULL_NO_ROOM)
        g_ptr_array_add(made->refusers, (member *)made->source);
    if (verdict == PULL_BUSY) {
        made->seen_us = core->now_us;
        made->vain_rounds = 0;
    }
    made->cramped = verdict == PULL_NO_ROOM && !depot_shed(core->depot, name.size_bytes);
    if (verdict == PULL_NO_ROOM)
        made->retry_us = core->now_us + (made->cramped ? MOST_RETRY_US : SECOND);
    made->source = NULL;
}

static const member *cheapest_source(supply *self, const wish *made)
{
    const members *all = self->context->members;
    const member *best = NULL;
    double best_cost = G_MAXDOUBLE;
    for (uint32_t i = 1; i < members_count(all); i++) {
        const member *peer = members_at(all, i);
        const Role *role = member_role(peer, made->where.log);
        if ((!role && !wire_has_id(made->where.holders, MOST_HOLDERS, peer->id)) ||
            member_is_dead(peer) || g_ptr_array_find(made->refusers, peer, NULL))
            continue;
        double measured = *bandwidth_from(self, peer);
        double cost = (role && role->term ? HOME_TOLL : 1) *
                      rng_between(&self->context->random, 1 - LUCK, 1 + LUCK) /
                      (measured > 0 ? measured : usual_bandwidth(self));
        cost += !member_is_alive(peer); /* a suspect is the last resort */
        best = cost < best_cost ? peer : best;
        best_cost = MIN(cost, best_cost);
    }
    return best;
}

static void end_round(supply *self, wish *made)
{
    double move_s = (double)made->wanted->name.size_bytes / usual_bandwidth(self);
    int64_t wait_us = CLAMP(microseconds_of(RETRY_SHARE * move_s), LEAST_RETRY_US, SECOND)
                      << MIN(made->vain_rounds, 12);
    made->vain_rounds++;
    made->retry_us = self->context->now_us + MIN(wait_us, MOST_RETRY_US);
    g_ptr_array_set_size(made->refusers, 0);
    context_due(self->context, made->retry_us);
}

static void pursue(supply *self, wish *made)
{
    context *core = self->context;
    if (made->source || self->pulling == AT_ONCE ||
        (is_bulky(made) && self->pulling_bulk == BULKY_AT_ONCE) ||
        !context_due(core, made->retry_us))
        return;
    made->source = cheapest_source(self, made);
    if (!made->source) {
        end_round(self, made);
        return;
    }
    made->began_us = core->now_us;
    self->pulling++;
    self->pulling_bulk += is_bulky(made);
    context_emit(core,
                 (effect){.kind = EFFECT_PULL, .haul = {made->wanted->name, made->source->id}});
}

void supply_tick(supply *self)
{
    if (!g_hash_table_size(self->wishes))
        return;
    for (guint i = 0; i < self->in_order->len; i++)
        pursue(self, self->in_order->pdata[i]);
    g_ptr_array_set_size(self->in_order, 0);
    FOR_EACH_VALUE (wish, made, self->wishes) {
        bool dropped = !made->wished && !made->source;
        made->wished = false;
        if (dropped) {
            depot_unpin(self->context->depot, made->wanted);
            g_hash_table_iter_remove(&made_cursor);
        }
    }
}
