/* Whether a job's keepers have its inputs yet. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    bool safe;           /* a majority of the voters has them, and two agents if there are two */
    uint64_t held_bytes; /* by the keeper that is to have the second copy */
} custody;

/* Asks each keeper once. Fails if too many of them never will have the inputs. */
bool custody_check(client *agent, const Audit *audit, custody *found, GError **error);
