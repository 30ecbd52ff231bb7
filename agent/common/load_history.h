/* An agent's load over time, in bounded memory. A sample is added only when the load changes. When
 * the history is full, neighbouring samples are merged, starting with those that are shortest for
 * their age. So under constant change a sample spans a few per cent of its age, and no sample is
 * ever dropped. */
#pragma once

#include "core/balancing/balancer.h"

#define LOAD_HISTORY_SAMPLES 1024

/* A sample lasts until the next begins. The figures are means over that time. */
typedef struct {
    int64_t from_us;
    float tno;
    float ptu_s;
    float vql_s;
    float peak_vql_s;
    float light; /* shares of the time */
    float heavy;
} load_sample;

typedef struct load_history load_history;

load_history *load_history_new(void);
void load_history_destroy(load_history *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(load_history, load_history_destroy)

/* Does nothing if the load has not changed. Readings must come in the order of their times. */
void load_history_record(load_history *self, const load_reading *now);

/* An array of the load_samples that overlap the range, with the first cut to begin within the
 * range. */
GArray *load_history_between(const load_history *self, int64_t since_us, int64_t until_us);

/* An array of load_sample, one for each of the last `count` multiples of `step_us` up to `now_us`.
 * Steps before the first record are left out. */
GArray *load_history_steps(const load_history *self, int64_t now_us, int64_t step_us,
                           uint32_t count);

/* LIGHT, MIDDLE or HEAVY: the level that held for longest during the sample. */
int load_sample_level(const load_sample *self);
