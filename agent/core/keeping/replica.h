/* This agent's copy of one log: Raft driving a ledger, and a home while it leads. */
#pragma once

#include "core/keeping/home/home.h"

typedef struct {
    log_id log;
    raft *raft;
    ledger *ledger;
    home *home; /* NULL unless this agent is the home */

    /* Private. */
    context *context;
    copies *copies;
    pace *pace;
    uint32_t wanted_keepers;
    int64_t review_us;
    uint64_t reviewed_revision;
} replica;

replica *replica_new(context *context, copies *copies, pace *pace, log_id log, uint32_t keepers);
void replica_destroy(replica *self);

void replica_on_raft(replica *self, member *from, const Raft *message, const Cargo *cargo);

/* A tick has two halves, and tasks are given out between them: the first takes stock, and the
 * second sends all that was proposed in one batch. */
void replica_tick(replica *self);
void replica_flush(replica *self);
