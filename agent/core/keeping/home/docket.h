/* Which of a job's waiting tasks a runner should get, when they are not all alike: first
 * those whose inputs the runner holds, and among equals the longest. */
#pragma once

#include "core/keeping/ledger/job.h"
#include "core/keeping/ledger/manifest.h"

typedef struct docket docket;

/* `inputs` may be NULL. Both must outlive it. */
docket *docket_new(context *context, log_id log, const job *job, const manifest *inputs);
void docket_destroy(docket *self);

/* After each record of the job. */
void docket_on_applied(docket *self, const Record *record);

/* Sets so many tasks aside, until the grant that names them is applied. `blind` ignores where
 * their inputs are. */
spans docket_choose(docket *self, const member *runner, uint32_t count, bool blind);

/* In reference tasks, of one task and of the longest that waits; 0 if there is no telling. */
double docket_size(const docket *self, uint32_t task);
double docket_next_size(docket *self);

/* For the task that the runner would get: to fetch what it lacks, and to send the result back. */
double docket_move_s(docket *self, const member *runner);

/* Its tasks are known to differ, and so come longest first. */
bool docket_is_uneven(const docket *self);

/* The largest input among the tasks that the job still owes. */
uint64_t docket_largest_bytes(const docket *self);
