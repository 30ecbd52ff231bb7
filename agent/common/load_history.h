/* An agent's load over time, in bounded memory. It is written only when the load changes. When it
 * is full, neighbouring samples are merged, first those that are shortest for their age. So under
 * constant change a sample spans a few per cent of its age, and none is ever dropped. */
#pragma once

#include "core/balancing/balancer.h"

#define LOAD_HISTORY_SAMPLES 1024

/* It lasts until the next begins. The figures are means over that time. */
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

/* Does nothing if the load is as it was. Gauges come in the order of their times. */
void load_history_record(load_history *self, const load_reading *now);

/* Of load_sample: those that overlap the range, the first cut to begin within it. */
GArray *load_history_between(const load_history *self, int64_t since_us, int64_t until_us);

/* Of load_sample: one for each multiple of `step_us`, of the last `count` up to `now_us`. Those
 * before the first record are left out. */
GArray *load_history_steps(const load_history *self, int64_t now_us, int64_t step_us,
                           uint32_t count);

/* LIGHT, MIDDLE or HEAVY: the one that it had for longest. */
int load_sample_level(const load_sample *self);
