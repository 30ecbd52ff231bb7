#include "core/data/depot.h"

#define RESERVATION_US (10 * MINUTE)

typedef struct {
    job_key job;
    int64_t until_us;
    GPtrArray *pinned;
} reservation;

struct depot {
    context *context;
    uint64_t most_bytes;
    uint64_t present_bytes;
    GHashTable *holdings;
    GHashTable *notable;
    GQueue spares; /* the stalest first */
    GHashTable *reservations;
    uint64_t revision;
    uint64_t losses;
};

depot *depot_new(context *context, uint64_t most_bytes)
{
    depot *self = g_new(depot, 1);
    *self = (depot){.context = context,
                    .most_bytes = most_bytes,
                    .holdings = id_table_new(g_free),
                    .notable = id_table_new(NULL),
                    .reservations = id_table_new(g_free)};
    return self;
}

void depot_destroy(depot *self)
{
    if (!self)
        return;
    FOR_EACH_VALUE (reservation, each, self->reservations)
        g_ptr_array_unref(each->pinned);
    g_hash_table_unref(self->reservations);
    g_hash_table_unref(self->notable);
    g_hash_table_unref(self->holdings);
    g_free(self);
}

static void revise(depot *self)
{
    self->revision = rng_mix(self->revision ^ self->context->id) + self->context->boot;
}

holding *depot_pin(depot *self, parcel name)
{
    holding *known = id_table_find(self->holdings, name.id);
    if (!known) {
        known = g_new(holding, 1);
        *known = (holding){.name = name, .spare.data = known};
        g_hash_table_add(self->holdings, known);
        if (name.size_bytes >= NOTABLE_BYTES && g_hash_table_add(self->notable, known))
            revise(self);
    }
    if (!known->pins++ && known->present)
        g_queue_unlink(&self->spares, &known->spare);
    return known;
}

void depot_unpin(depot *self, holding *pinned)
{
    if (--pinned->pins)
        return;
    if (pinned->present) {
        g_queue_push_tail_link(&self->spares, &pinned->spare);
        return;
    }
    if (g_hash_table_remove(self->notable, pinned))
        revise(self);
    g_hash_table_remove(self->holdings, pinned);
}

void depot_pin_inputs(depot *self, const Inputs *inputs, GPtrArray *pinned)
{
    for (size_t i = 0; inputs && i < inputs->n_files; i++)
        g_ptr_array_add(pinned, depot_pin(self, parcel_of(inputs->files[i]->content)));
}

void depot_unpin_all(depot *self, GPtrArray *pinned)
{
    for (guint i = 0; i < pinned->len; i++)
        depot_unpin(self, pinned->pdata[i]);
    g_ptr_array_unref(pinned);
}

static void set_present(depot *self, parcel name, bool present)
{
    holding *changed = depot_pin(self, name);
    self->present_bytes -= changed->present ? changed->name.size_bytes : 0;
    self->present_bytes += present ? changed->name.size_bytes : 0;
    changed->present = present;
    depot_unpin(self, changed);
}

void depot_stock(depot *self, parcel name)
{
    set_present(self, name, true);
}

void depot_lose(depot *self, uint64_t id)
{
    const holding *known = id_table_find(self->holdings, id);
    if (!known || !known->present)
        return;
    self->losses++;
    set_present(self, known->name, false);
}

void depot_reserve(depot *self, job_key job, const parcel *name)
{
    reservation *made = id_table_find(self->reservations, job);
    if (!made) {
        made = g_memdup2(&(reservation){.job = job, .pinned = g_ptr_array_new()}, sizeof *made);
        g_hash_table_add(self->reservations, made);
    }
    made->until_us = self->context->now_us + RESERVATION_US;
    if (name)
        g_ptr_array_add(made->pinned, depot_pin(self, *name));
}

void depot_unreserve(depot *self, job_key job)
{
    reservation *made = id_table_find(self->reservations, job);
    if (!made)
        return;
    depot_unpin_all(self, made->pinned);
    g_hash_table_remove(self->reservations, made);
}

bool depot_shed(depot *self, uint64_t bytes)
{
    bool any = self->spares.length;
    for (uint64_t shed_bytes = 0; shed_bytes < bytes && self->spares.length;) {
        parcel stalest = ((holding *)self->spares.head->data)->name;
        shed_bytes += stalest.size_bytes;
        context_emit(self->context, (effect){.kind = EFFECT_EVICT, .haul.name = stalest});
        set_present(self, stalest, false);
    }
    return any;
}

uint64_t depot_losses(const depot *self)
{
    return self->losses;
}

GHashTable *depot_notable(const depot *self)
{
    return self->notable;
}

uint64_t depot_revision(const depot *self)
{
    return self->revision;
}

static void expire_reservations(depot *self)
{
    FOR_EACH_VALUE (reservation, each, self->reservations) {
        if (!context_due(self->context, each->until_us))
            continue;
        depot_unpin_all(self, each->pinned);
        g_hash_table_iter_remove(&each_cursor);
    }
}

void depot_tick(depot *self)
{
    if (g_hash_table_size(self->reservations))
        expire_reservations(self);
    if (self->present_bytes > self->most_bytes)
        depot_shed(self, self->present_bytes - self->most_bytes);
}
