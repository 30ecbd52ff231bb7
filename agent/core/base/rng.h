/* A seeded random generator (SplitMix64). The same seed gives the same draws on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state; /* any value is a good seed */
} rng;

/* Scrambles a word, one to one. */
static inline uint64_t rng_mix(uint64_t word)
{
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

static inline uint64_t rng_next(rng *self)
{
    return rng_mix(self->state += 0x9e3779b97f4a7c15U);
}

/* Uniform in [0, bound). */
static inline uint32_t rng_below(rng *self, uint32_t bound)
{
    return (uint32_t)(((rng_next(self) >> 32) * bound) >> 32);
}

/* Uniform in [0, 1). */
static inline double rng_unit(rng *self)
{
    return (double)(rng_next(self) >> 11) * 0x1p-53;
}

static inline bool rng_chance(rng *self, double probability)
{
    return rng_unit(self) < probability;
}

double rng_between(rng *self, double low, double high);
double rng_exponential(rng *self, double mean);

/* Mean 0, standard deviation 1. */
double rng_normal(rng *self);
