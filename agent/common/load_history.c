#include "common/load_history.h"

/* A 2-second job keeps 200 samples or more, and a stream of short tasks makes few. */
#define FINEST_US (10 * MS)

/* One thinning frees about one sample in this many. */
#define THINNED_ONE_IN 8

struct load_history {
    uint32_t count;
    load_sample samples[LOAD_HISTORY_SAMPLES]; /* the last has not ended, and is never merged */
};

load_history *load_history_new(void)
{
    load_history *self = g_new(load_history, 1);
    self->count = 0;
    return self;
}

void load_history_destroy(load_history *self)
{
    g_free(self);
}

/* Merges `second`, which ends at `until_us`, into `first`. */
static void merge(load_sample *first, const load_sample *second, int64_t until_us)
{
    float weight = (float)(until_us - second->from_us) / (float)MAX(until_us - first->from_us, 1);
    first->tno += weight * (second->tno - first->tno);
    first->ptu_s += weight * (second->ptu_s - first->ptu_s);
    first->vql_s += weight * (second->vql_s - first->vql_s);
    first->light += weight * (second->light - first->light);
    first->heavy += weight * (second->heavy - first->heavy);
    first->peak_vql_s = MAX(first->peak_vql_s, second->peak_vql_s);
}

/* The span of a sample and the next, over their age. */
static float coarseness(const load_sample *pair, int64_t now_us)
{
    return (float)(pair[2].from_us - pair[0].from_us) / (float)(now_us - pair[2].from_us + 1);
}

static int ascending(const void *left, const void *right)
{
    float first = *(const float *)left, second = *(const float *)right;
    return (first > second) - (first < second);
}

static void thin(load_history *self, int64_t now_us)
{
    float ranked[LOAD_HISTORY_SAMPLES - 2];
    for (size_t i = 0; i < G_N_ELEMENTS(ranked); i++)
        ranked[i] = coarseness(&self->samples[i], now_us);
    qsort(ranked, G_N_ELEMENTS(ranked), sizeof *ranked, ascending);
    float limit = ranked[LOAD_HISTORY_SAMPLES / THINNED_ONE_IN];
    self->count = 0;
    for (size_t i = 0; i < LOAD_HISTORY_SAMPLES; i++) {
        load_sample kept = self->samples[i];
        if (i < G_N_ELEMENTS(ranked) && coarseness(&self->samples[i], now_us) <= limit) {
            merge(&kept, &self->samples[i + 1], self->samples[i + 2].from_us);
            i++;
        }
        self->samples[self->count++] = kept;
    }
}

static bool is_same_load(const load_sample *left, const load_sample *right)
{
    return left->tno == right->tno && left->ptu_s == right->ptu_s && left->light == right->light &&
           left->heavy == right->heavy;
}

void load_history_record(load_history *self, const load_reading *now)
{
    load_sample fresh = {.from_us = now->at_us,
                         .tno = (float)now->tno,
                         .ptu_s = (float)now->ptu_s,
                         .vql_s = (float)now->vql_s,
                         .peak_vql_s = (float)now->vql_s,
                         .light = (float)(now->level == LIGHT),
                         .heavy = (float)(now->level == HEAVY)};
    load_sample *end = self->samples + self->count;
    if (self->count && is_same_load(end - 1, &fresh))
        return;
    if (self->count >= 2 && now->at_us - end[-2].from_us <= FINEST_US) {
        merge(end - 2, end - 1, now->at_us);
        self->count--;
    }
    if (self->count == LOAD_HISTORY_SAMPLES)
        thin(self, now->at_us);
    self->samples[self->count++] = fresh;
}

GArray *load_history_between(const load_history *self, int64_t since_us, int64_t until_us)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(load_sample));
    for (uint32_t i = 0; i < self->count; i++) {
        load_sample each = self->samples[i];
        int64_t end_us = i + 1 < self->count ? self->samples[i + 1].from_us : NEVER;
        each.from_us = MAX(each.from_us, since_us);
        if (each.from_us < MIN(end_us, until_us))
            g_array_append_val(found, each);
    }
    return found;
}

GArray *load_history_steps(const load_history *self, int64_t now_us, int64_t step_us,
                           uint32_t count)
{
    int64_t first = MAX(now_us / step_us - count + 1, 0);
    g_autoptr(GArray) kept = load_history_between(self, first * step_us, now_us + 1);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(load_sample));
    for (guint i = 0; i < kept->len; i++) {
        load_sample part = g_array_index(kept, load_sample, i);
        int64_t end_us =
            i + 1 < kept->len ? g_array_index(kept, load_sample, i + 1).from_us : now_us + 1;
        while (part.from_us < end_us) {
            int64_t until_us = MIN(end_us, (part.from_us / step_us + 1) * step_us);
            if (steps->len && part.from_us % step_us)
                merge(&g_array_index(steps, load_sample, steps->len - 1), &part, until_us);
            else
                g_array_append_val(steps, part);
            part.from_us = until_us;
        }
    }
    return steps;
}

int load_sample_level(const load_sample *self)
{
    float middle = 1 - self->light - self->heavy;
    if (self->heavy >= MAX(self->light, middle))
        return HEAVY;
    return middle >= self->light ? MIDDLE : LIGHT;
}
