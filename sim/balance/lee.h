/* The two experiments of Lee (2009): response time as tasks go by, and by crossover rate. */
#pragma once

#include "sim/balance/study.h"

enum {
    LEE_RATES = 10, /* 0.1, 0.2, ... 1 */
};

/* For each policy, a study at its usual rate and then one at each rate of the sweep. */
typedef struct {
    study usual;
    study swept[LEE_RATES];
} lee_series;

/* Runs both experiments on each of `studies`, and returns as many series, for g_free. */
lee_series *lee_measure(const study *studies, size_t count);

/* Each returns an SVG, for g_free. */
char *lee_draw_response(const lee_series *series, size_t count);
char *lee_draw_crossover(const lee_series *series, size_t count);
