/* Ways to choose a set of peers, to compare with the genetic algorithm. All use the same fitness
 * function. */
#pragma once

#include "core/balancing/genetic_peer_population.h"

/* Adds whichever peer helps most, until none does. */
bit_vector search_greedy(const fitness_input *ahead);

/* Chooses `bits` of the eligible peers, any of them as likely as another. */
bit_vector search_random(const fitness_input *ahead, uint32_t bits, rng *random);

/* The least cost of any vector. Each eligible peer doubles the time that this takes. */
double search_optimum_s(const fitness_input *ahead);
