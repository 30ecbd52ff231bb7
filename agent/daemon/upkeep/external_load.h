/* Measures the load on this machine that is not Shoal's.
 *
 * That is user time at normal priority, less the agent's own. The kernel counts niced time apart,
 * and the tasks of every agent here, whoever's it is, are niced. System time is left out, since the
 * kernel does not say whose it was, and short tasks use much of it. */
#pragma once

#include <stdint.h>

/* Zero before the first sample. */
typedef struct {
    double used_s;
    int64_t at_us;
} external_load;

/* The cores that other work has used since the last sample, beyond those that `slots` leaves. */
double external_load_sample(external_load *self, uint32_t slots);
