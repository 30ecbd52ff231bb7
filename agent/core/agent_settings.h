/* What an agent is told when it starts. */
#pragma once

#include "core/balancing/policy.h"

#include <model.pb-c.h>

#define DEFAULT_KEEPERS 3

typedef struct {
    const Member *self;       /* id, boot, name, address, host, capacity, labels and slowness */
    const char *const *seeds; /* addresses; ends with NULL */
    uint32_t keepers;         /* 1 or 3 */
    uint64_t random_seed;     /* must differ between agents and between boots */
    policy policy;
    uint64_t cache_bytes;        /* of stored inputs, beyond which spare inputs are evicted */
    int64_t epoch_at_us;         /* what the wall clock showed when the node's clock showed 0 */
    uint32_t checkpoint_entries; /* between checkpoints of a log; 0 for the default */
} settings;
