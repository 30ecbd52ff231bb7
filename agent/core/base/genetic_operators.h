/* Genetic operators that do not depend on what the genes mean. */
#pragma once

#include "core/base/rng.h"

#include <stddef.h>

/* Roulette selection. `wheel` holds the running totals of the individuals' weights. */
size_t genetic_roulette(rng *random, const double *wheel, size_t count);

/* Mask crossover of 64 genes: each comes from either parent with equal chance. */
uint64_t genetic_cross(rng *random, uint64_t mother, uint64_t father);

/* Flips each of 64 genes with a chance of `rate`, which is below 1 and counts to four places. */
uint64_t genetic_mutate(rng *random, uint64_t genes, double rate);
