#include "sim/balance/search/rival_searches.h"

#include <math.h>

/* The vector with one more bit, or unchanged if no bit helps and none is needed. */
static bit_vector best_addition(const fitness_input *ahead, bit_vector chosen)
{
    bit_vector best = chosen;
    double least_s =
        bits_set(chosen) < ahead->least_bits ? G_MAXDOUBLE : fitness_cost_s(ahead, chosen);
    for (bit_vector left = ahead->eligible & ~chosen; left; left &= left - 1) {
        bit_vector tried = chosen | bit_at(lowest_bit(left));
        double cost_s = fitness_cost_s(ahead, tried);
        best = cost_s < least_s ? tried : best;
        least_s = MIN(least_s, cost_s);
    }
    return best;
}

bit_vector search_greedy(const fitness_input *ahead)
{
    bit_vector chosen = 0;
    for (uint32_t bits = 0; bits < ahead->most_bits && bits == bits_set(chosen); bits++)
        chosen = best_addition(ahead, chosen);
    return chosen;
}

bit_vector search_random(const fitness_input *ahead, uint32_t bits, rng *random)
{
    bit_vector chosen = 0;
    while (bits_set(chosen) < MIN(bits, ahead->count))
        chosen |= bit_at(ahead->fastest_first[rng_below(random, ahead->count)]);
    return chosen;
}

double search_optimum_s(const fitness_input *ahead)
{
    double least_s = G_MAXDOUBLE;
    bit_vector subset = ahead->eligible;
    do {
        if (fitness_repair(ahead, subset) == subset)
            least_s = fmin(least_s, fitness_cost_s(ahead, subset));
        subset = (subset - 1) & ahead->eligible;
    } while (subset != ahead->eligible);
    return least_s;
}
