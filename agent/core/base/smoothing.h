/* Exponential smoothing. */
#pragma once

/* The estimate moved towards the sample: a gain of 0 ignores the sample, and 1 adopts it. */
static inline double smooth(double estimate, double sample, double gain)
{
    return estimate + gain * (sample - estimate);
}
