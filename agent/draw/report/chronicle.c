#include "draw/report/state.h"

#include <math.h>

static void actor_destroy(void *data)
{
    actor *self = data;
    g_free(self->name);
    profile_clear(&self->busy);
    profile_clear(&self->wasted);
    for (fate each = 0; each < FATES; each++)
        profile_clear(&self->ends[each]);
    profile_clear(&self->vql);
    profile_clear(&self->watched);
    g_hash_table_unref(self->received);
    g_free(self);
}

static void fault_clear(void *data)
{
    g_free(((fault *)data)->what);
}

chronicle *chronicle_new(const char *title, const char *subject, const char *origin)
{
    chronicle *self = g_new(chronicle, 1);
    *self = (chronicle){.title = g_strdup(title),
                        .subject = g_strdup(subject),
                        .origin = g_strdup(origin),
                        .actors = g_ptr_array_new_with_free_func(actor_destroy),
                        .faults = g_array_new(FALSE, FALSE, sizeof(fault)),
                        .stints = g_array_new(FALSE, FALSE, sizeof(stint)),
                        .slowest = g_array_new(FALSE, FALSE, sizeof(stint)),
                        .troubles = g_array_new(FALSE, FALSE, sizeof(stint)),
                        .begin_s = INFINITY};
    g_array_set_clear_func(self->faults, fault_clear);
    for (topic each = 0; each < TOPICS; each++)
        self->remarks[each] = g_string_new(NULL);
    return self;
}

void chronicle_destroy(chronicle *self)
{
    if (!self)
        return;
    g_free(self->title);
    g_free(self->subject);
    g_free(self->origin);
    for (topic each = 0; each < TOPICS; each++)
        g_string_free(self->remarks[each], TRUE);
    g_ptr_array_unref(self->actors);
    g_array_unref(self->faults);
    g_clear_pointer(&self->stints, g_array_unref);
    g_array_unref(self->slowest);
    g_array_unref(self->troubles);
    profile_clear(&self->work);
    g_free(self);
}

void chronicle_add_agent(chronicle *self, const char *name, uint32_t slots, double speed)
{
    actor *added = g_new(actor, 1);
    *added = (actor){self->actors->len, g_strdup(name), slots, speed,
                     .received = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(self->actors, added);
}

static bool is_slower(const stint *one, const stint *other)
{
    return one->run_s > other->run_s;
}

static bool is_earlier(const stint *one, const stint *other)
{
    return one->start_s + one->run_s < other->start_s + other->run_s;
}

static void rank(GArray *list, const stint *added, bool (*precedes)(const stint *, const stint *))
{
    guint place = list->len;
    while (place > 0 && precedes(added, &g_array_index(list, stint, place - 1)))
        place--;
    if (place == MOST_LISTED)
        return;
    g_array_insert_vals(list, place, added, 1);
    g_array_set_size(list, MIN(list->len, MOST_LISTED));
}

static void credit(actor *self, const stint *added)
{
    double end_s = added->start_s + added->run_s;
    self->attempts++;
    profile_add(&self->busy, added->start_s, end_s, added->run_s);
    if (added->fate == FATE_FAILED || added->fate == FATE_LOST) {
        profile_add(&self->wasted, added->start_s, end_s, added->run_s);
        profile_add(&self->ends[added->fate], end_s, end_s, 1);
    }
    if (added->giver != NO_AGENT) {
        void *giver = GUINT_TO_POINTER(added->giver);
        gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(self->received, giver));
        g_hash_table_insert(self->received, giver, GSIZE_TO_POINTER(before + 1));
    }
}

static void count_result(chronicle *self, const stint *added)
{
    self->results[added->fate]++;
    profile_add(&self->work, added->ready_s, added->ready_s, added->size_s);
    self->latest_s = MAX(self->latest_s, added->ready_s + added->size_s);
    if (added->run_s > 0)
        rank(self->slowest, added, is_slower);
}

void chronicle_add_stint(chronicle *self, const stint *added)
{
    g_assert(added->agent < self->actors->len);
    g_assert(added->giver < self->actors->len || added->giver == NO_AGENT);
    credit(self->actors->pdata[added->agent], added);
    self->attempts[added->fate]++;
    self->begin_s = MIN(self->begin_s, added->ready_s);
    self->end_s = MAX(self->end_s, added->start_s + added->run_s);
    if (!added->superseded)
        count_result(self, added);
    if (added->fate == FATE_FAILED || added->fate == FATE_LOST)
        rank(self->troubles, added, is_earlier);
    if (self->stints && g_array_append_vals(self->stints, added, 1)->len > MOST_BARS)
        g_clear_pointer(&self->stints, g_array_unref);
}

void chronicle_add_load(chronicle *self, uint32_t agent, double from_s, double to_s, double vql_s)
{
    from_s = MAX(from_s, 0);
    if (to_s <= from_s)
        return;
    profile_add(&((actor *)self->actors->pdata[agent])->watched, from_s, to_s, to_s - from_s);
    chronicle_raise_load(self, agent, from_s, to_s, vql_s);
}

void chronicle_raise_load(chronicle *self, uint32_t agent, double from_s, double to_s, double by_s)
{
    profile_add(&((actor *)self->actors->pdata[agent])->vql, from_s, to_s, by_s * (to_s - from_s));
}

void chronicle_add_fault(chronicle *self, uint32_t agent, double from_s, double to_s,
                         const char *what)
{
    if (to_s < 0 || self->faults->len == MOST_FAULTS)
        return;
    fault added = {agent, MAX(from_s, 0), to_s, g_strdup(what)};
    guint place = self->faults->len;
    while (place > 0 && added.from_s < g_array_index(self->faults, fault, place - 1).from_s)
        place--;
    g_array_insert_val(self->faults, place, added);
    if (self->faults->len == MOST_FAULTS)
        chronicle_remark(self, ON_TIMELINE, "No more than %d faults are shown.", MOST_FAULTS);
}

void chronicle_remark(chronicle *self, topic about, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(self->remarks[about], format, arguments);
    va_end(arguments);
    g_string_append_c(self->remarks[about], ' ');
}

void chronicle_set_teller(chronicle *self, stint_teller *teller, void *data)
{
    self->teller = teller;
    self->teller_data = data;
}

uint32_t actor_slots(const actor *self)
{
    const double rounding = 1e-3;
    double most = 0;
    for (size_t i = 0; self->busy.bins && i < PROFILE_BINS; i++)
        most = MAX(most, self->busy.bins[i] / self->busy.bin_s);
    return MAX(self->slots, (uint32_t)ceil(most * (1 - rounding)));
}

char *stint_name(const stint *self)
{
    GString *name = g_string_new(NULL);
    if (self->job)
        g_string_printf(name, "%u.", self->job);
    g_string_append_printf(name, "%u", self->task);
    if (self->attempt > 1)
        g_string_append_printf(name, ", attempt %u", self->attempt);
    return g_string_free(name, FALSE);
}

const char *fate_word(fate which)
{
    return (const char *[]){"succeeded", "failed", "lost", "cancelled"}[which];
}
