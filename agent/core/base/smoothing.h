/* Exponential smoothing. */
#pragma once

/* The estimate moved towards the sample: a gain of 0 ignores the sample, and 1 adopts it. */
static inline double smooth(double estimate, double sample, double gain)
{
    return estimate + gain * (sample - estimate);
}

/* The same for a delay, where 0 is no estimate. A passing stall makes a delay longer and nothing
 * makes it shorter, so a shorter sample is adopted, and a longer one counts for double at most. */
static inline double smooth_delay(double estimate, double sample)
{
    if (estimate <= 0 || sample < estimate)
        return sample;
    return smooth(estimate, sample < 2 * estimate ? sample : 2 * estimate, 0.2);
}
