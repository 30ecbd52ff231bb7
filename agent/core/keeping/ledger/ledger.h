/* The jobs of one log: the state machine that its records drive. Recipes, rows and results go
 * straight to the store; only each job's state, and the list of its inputs, stay in memory. */
#pragma once

#include "core/data/copies.h"
#include "core/keeping/ledger/job.h"
#include "core/keeping/ledger/manifests.h"

typedef struct ledger ledger;

ledger *ledger_new(context *context, copies *copies, log_id log);
void ledger_destroy(ledger *self);

/* Returns the job that the record concerns, or NULL if there is none. */
job *ledger_apply(ledger *self, uint64_t index, const Record *record);

/* Stores the jobs that have changed, buries those that were removed, and has the environment of
 * those that have succeeded erased. */
void ledger_save(ledger *self);
void ledger_restore(ledger *self, const JobState *state);

/* Adds a part of a job's inputs to its manifest. */
void ledger_consign(ledger *self, job_key key, uint32_t first, const Consignment *part);

manifests *ledger_manifests(const ledger *self);

/* The items of a snapshot. Jobs are held back until it is complete, or dropped if it is not. */
void ledger_receive(ledger *self, const Item *item);
void ledger_install(ledger *self, bool complete);

/* These include jobs that do not exist for users; see job_exists. */
job *ledger_find(const ledger *self, job_key key);
job *ledger_find_id(const ledger *self, const char *id);

/* Of a job that was removed, and can no longer be found. */
typedef enum {
    NOT_BURIED,
    ENDED_WELL,
    ENDED_ILL
} epitaph;

epitaph ledger_epitaph(const ledger *self, job_key key);

/* All jobs, oldest first. Borrowed until the next change. */
const GPtrArray *ledger_jobs(ledger *self);

/* The set of jobs that are not over. */
GHashTable *ledger_active(const ledger *self);
