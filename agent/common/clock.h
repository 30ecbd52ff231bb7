/* The clock of leases and time-outs. */
#pragma once

#include "core/base/units.h"

#include <time.h>

/* Monotonic, counts suspend, and is the same in every process of a machine. */
static inline int64_t clock_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

/* For poll and its kin: rounded up, and at most `most_ms`. */
static inline int clock_timeout_ms(int64_t until_us, int most_ms)
{
    int64_t left_us = until_us - clock_now_us();
    return left_us <= 0 ? 0 : left_us >= most_ms * MS ? most_ms : (int)((left_us + MS - 1) / MS);
}
