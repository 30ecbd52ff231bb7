/* Time is microseconds on a monotonic clock that counts suspend. */
#pragma once

#include <stdint.h>

#define MS INT64_C(1000)
#define SECOND (1000 * MS)
#define MINUTE (60 * SECOND)
#define NEVER INT64_MAX

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

static inline double seconds_of(int64_t duration_us)
{
    return (double)duration_us / SECOND;
}

static inline int64_t microseconds_of(double duration_s)
{
    return duration_s < 1e9 ? (int64_t)(duration_s * SECOND) : 1000000000 * SECOND;
}
