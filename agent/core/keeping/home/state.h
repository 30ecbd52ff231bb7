/* What the files of this folder share. */
#pragma once

#include "core/keeping/home/home.h"

struct home {
    context *context;
    pace *pace;
    log_id log;
    raft *raft;
    ledger *ledger;

    GHashTable *jobs; /* a home_job for each job of the ledger, by key */
    GQueue answers;   /* that wait behind a barrier */

    /* timing.c */
    uint32_t grants_proposed; /* and not yet applied */
    int64_t proposed_us;      /* of the first of those; 0 if it is not being timed */

    /* lineup.c */
    GSequence *lineup;
    uint64_t waiting;
    uint64_t turns;

    /* leases.c */
    GHashTable *leased; /* the set of each home_job that has grants */
    int64_t sweep_us;
    uint64_t swept_revision;

    /* vigil.c */
    GHashTable *watched; /* jobs that may never start, by key */
    int64_t vigil_us;

    /* errands.c */
    GHashTable *errands; /* jobs that owe files to their submitters, by key */
    int64_t errands_us;
    uint64_t errands_revision;
};

/* home.c */
void home_propose(home *self, const void *body);

/* Answers once all that has been proposed is applied, and a majority has shown that this is still
 * the home; or with `sure` false, when it no longer is. Takes `question`, for g_free. */
typedef void home_answer(home *self, void *question, bool sure);
void home_answer_when_sure(home *self, home_answer *answer, void *question);

/* lineup.c: after any change to a job. */
void lineup_update(home *self, home_job *held);

/* leases.c */
void leases_begin(home *self, home_job *held, const grant *opened);
void leases_summon(home *self, const job *job);
void leases_tick(home *self);

/* timing.c: the first after any change to a job, the second after results of that kind. */
void timing_update(const home *self, home_job *held);
void timing_compare(home *self, uint64_t kind);

/* timing.c: for each grant. */
void timing_on_proposed(home *self);
void timing_on_applied(home *self);

/* vigil.c */
void vigil_update(home *self, job *job);
void vigil_tick(home *self);

/* errands.c */
void errands_update(home *self, const job *job);
void errands_tick(home *self);

/* transfer.c: sends a grant's tasks to its runner. */
void transfer_send(home *self, const home_job *held, const grant *opened);
