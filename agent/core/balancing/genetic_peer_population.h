/* An agent's own genetic algorithm over bit vectors of peers. The population lives on between
 * decisions, so each starts from the answers to the last. */
#pragma once

#include "core/balancing/peer_set_fitness.h"

population *population_new(const policy *policy, rng *random);
void population_destroy(population *self);

/* Breeds within the policy's budget of evaluations, and returns the fittest vector. Under
 * `adaptive` that is then improved a bit at a time. Some peer must be eligible. */
bit_vector population_evolve(population *self, const fitness_input *fitness_input);

/* The fittest distinct vectors that the last population_evolve weighed, of those that it still has:
 * its choice, and then the others by cost. `fitness_input` is the one that it was given. Returns
 * how many it wrote, from 1 to `most`, and changes nothing. */
uint32_t population_rank(const population *self, const fitness_input *fitness_input,
                         bit_vector *fittest, uint32_t most);
