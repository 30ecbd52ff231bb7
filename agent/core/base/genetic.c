#include "core/base/genetic.h"

#include <math.h>

size_t genetic_roulette(rng *random, const double *wheel, size_t count)
{
    double ball = rng_unit(random) * wheel[count - 1];
    size_t low = 0;
    for (size_t span = count; span > 1; span -= span / 2)
        low += wheel[low + span / 2 - 1] <= ball ? span / 2 : 0;
    return low;
}

uint64_t genetic_cross(rng *random, uint64_t mother, uint64_t father)
{
    uint64_t mask = rng_next(random);
    return (mother & mask) | (father & ~mask);
}

size_t genetic_mutation_gap(rng *random, double rate)
{
    if (rate <= 0)
        return UINT32_MAX;
    return (size_t)fmin(rng_exponential(random, -1 / log1p(-rate)), UINT32_MAX);
}
