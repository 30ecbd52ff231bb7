/* How an agent balances. */
#pragma once

#include <stdint.h>

typedef struct {
    /* Pinned thresholds of VQL. Negative ones follow the measured times. */
    double t_low_s;
    double t_up_s;

    uint32_t population;
    double crossover_rate;
    double mutation_rate; /* of each bit */
    uint32_t evaluations; /* in each decision */
} policy;

#define POLICY_DEFAULT ((policy){-1, -1, 50, 0.7, 0.05, 150})
