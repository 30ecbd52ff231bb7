/* The two experiments of Lee (2009): response time as tasks go by, and by crossover rate. The paper
 * gives no unit of time, so the first is repeated with tasks of several lengths. */
#pragma once

#include "sim/balance/policy_study.h"

enum {
    LEE_RATES = 10, /* 0.1, 0.2, ... 1 */
    LEE_SIZES = 7,  /* 0.1, 0.2, 0.5, ... 10 s */
};

/* For each policy, a study at its usual rate and then one at each rate of the sweep, and at
 * each mean size. */
typedef struct {
    study usual;
    study swept[LEE_RATES];
    study sized[LEE_SIZES];
    scenario scenarios[LEE_SIZES]; /* of the studies in `sized` */
} lee_series;

/* Runs both experiments on each of `studies`, and returns as many series, for g_free. */
lee_series *lee_measure(const study *studies, size_t count);

/* Each returns an SVG, for g_free. */
char *lee_draw_response(const lee_series *series, size_t count);
char *lee_draw_crossover(const lee_series *series, size_t count);
char *lee_draw_response_by_size(const lee_series *series, size_t count);
char *lee_draw_steadiness_by_size(const lee_series *series, size_t count);
