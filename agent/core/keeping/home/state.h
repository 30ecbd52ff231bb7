/* What the files of this folder share. */
#pragma once

#include "core/keeping/home/home.h"

struct home {
    context *context;
    pace *pace;
    log_id log;
    raft *raft;
    ledger *ledger;

    GQueue calls; /* that wait behind a barrier */

    /* lineup.c */
    GSequence *lineup;
    uint64_t waiting;
    uint64_t turns;

    /* leases.c */
    GQueue receipts;    /* that wait behind a barrier */
    GHashTable *leased; /* the set of jobs that have grants */
    int64_t sweep_us;
    uint64_t swept_revision;

    /* vigil.c */
    GHashTable *watched; /* jobs that may never start, by key */
    int64_t vigil_us;
};

/* home.c */
void home_propose(home *self, const void *body);

/* lineup.c: after any change to a job. */
void lineup_update(home *self, job *job);

/* leases.c */
void leases_begin(home *self, grant *opened);
void leases_summon(home *self, const job *job);
void leases_tick(home *self);
void leases_end(home *self);

/* vigil.c */
void vigil_update(home *self, job *job);
void vigil_tick(home *self);
