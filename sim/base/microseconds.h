/* Virtual time is counted in whole microseconds, so that sums are exact. */
#pragma once

#include <math.h>
#include <stdint.h>

static inline int64_t to_microseconds(double seconds)
{
    return llround(seconds * 1e6);
}

static inline double to_seconds(int64_t microseconds)
{
    return (double)microseconds / 1e6;
}
