#include "core/base/genetic_operators.h"

#define RATE_DIGITS 14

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

/* A random word halves each bit's chance of being set if it is anded in, and halves its chance of
 * being clear if it is ored in. So the rate's binary digits, last first, make the mask. */
uint64_t genetic_mutate(rng *random, uint64_t genes, double rate)
{
    uint32_t digits = (uint32_t)(rate * (1 << RATE_DIGITS));
    uint64_t flips = 0;
    for (int i = 0; i < RATE_DIGITS; i++)
        flips = digits >> i & 1 ? flips | rng_next(random) : flips & rng_next(random);
    return genes ^ flips;
}
