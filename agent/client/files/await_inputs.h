/* Whether a job's keepers have its inputs yet. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    bool safe;           /* a majority of the voters has them, and two agents if there are two */
    uint64_t held_bytes; /* by the keeper that is to have the second copy */
} input_status;

/* Asks each keeper once. Fails if too many of them never will have the inputs. */
bool input_status_check(client *agent, const GetInputStatus *status_query, input_status *found,
                        GError **error);
