/* An agent's own genetic algorithm over bit vectors of peers. The population lives on between
 * decisions, so each starts from the answers to the last. */
#pragma once

#include "core/balancing/fitness.h"

population *population_new(const policy *policy, rng *random);
void population_destroy(population *self);

/* Breeds within the policy's budget of evaluations, and returns the fittest vector. Under
 * `adaptive` that is then improved a bit at a time. Some peer must be eligible. */
bit_vector population_evolve(population *self, const outlook *outlook);
