/* Whether a job's keepers have its inputs yet. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    /* A majority of the voters has the inputs, and so do two agents if there are two. */
    bool safe;
    uint64_t held_bytes; /* the bytes at the keeper that is to have the second copy */
} input_status;

/* Asks each keeper once. Fails if too many keepers will never have the inputs. */
bool input_status_check(client *agent, const GetInputStatus *status_query, input_status *found,
                        GError **error);
