#include "core/base/rng.h"

#include <math.h>

double rng_between(rng *self, double low, double high)
{
    return low + (high - low) * rng_unit(self);
}

double rng_exponential(rng *self, double mean)
{
    return -mean * log1p(-rng_unit(self));
}

double rng_normal(rng *self)
{
    double radius = sqrt(rng_exponential(self, 2));
    return radius * cos(2 * M_PI * rng_unit(self));
}
