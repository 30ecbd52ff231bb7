/* How an agent balances. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct outlook outlook;
typedef struct population population;

typedef enum {
    POLICY_ADAPTIVE,
    POLICY_PAPER, /* Lee's weights, fixed thresholds, and requests that never stand */
} policy_kind;

/* Stands in for population_evolve, so that the simulator can audit it or try something else. */
typedef struct {
    uint64_t (*choose)(void *owner, population *own, const outlook *outlook);
    void *owner;
} chooser;

typedef struct {
    policy_kind kind;

    /* Pinned thresholds of VQL. Negative ones are left to the kind. */
    double t_low_s;
    double t_up_s;

    uint32_t population;
    double crossover_rate;
    double mutation_rate; /* of each bit */
    uint32_t evaluations; /* spent on breeding in each decision */
    chooser chooser;      /* zero for the genetic algorithm */
    bool blind;           /* to where inputs are; for comparison in the simulator */
} policy;

/* The population and the rates are the paper's. */
#define POLICY_DEFAULT ((policy){POLICY_ADAPTIVE, -1, -1, 50, 0.7, 0.05, 100, {0}, false})
