/* Genetic operators that do not depend on what the genes mean. */
#pragma once

#include "core/base/rng.h"

#include <stddef.h>

/* Roulette selection. `wheel` holds the running totals of the individuals' weights. */
size_t genetic_roulette(rng *random, const double *wheel, size_t count);

/* Mask crossover of 64 genes: each comes from either parent with equal chance. */
uint64_t genetic_cross(rng *random, uint64_t mother, uint64_t father);

/* How many genes to pass over before the next one that mutates, at `rate` a gene. */
size_t genetic_mutation_gap(rng *random, double rate);
