/* Which tasks `shoal retry` runs again: those that have ended without a success.
 *
 * A job only counts its ended tasks, so the choice needs their stored results. The caller shows
 * them in the order of their tasks, and a large job takes several batches. */
#pragma once

#include "core/keeping/job_table/job.h"

typedef struct {
    const job *job;
    spans tasks;     /* the choice; the caller clears it */
    uint32_t cursor; /* the last task that has been looked at; the next batch begins after it */
    uint32_t results;
} retry_batch;

retry_batch retry_begin(const job *job, uint64_t cursor);

/* The batch takes no more results, and another must follow it. */
bool retry_is_full(const retry_batch *self);

/* `result` is NULL if the stored result cannot be unpacked. */
void retry_add_result(retry_batch *self, uint32_t task, const Result *result);

/* Once the batch is full, or the job has no more results. */
void retry_finish(retry_batch *self);

/* A command for the job as it stands, which a later retry makes void. The command borrows `tasks`,
 * which is empty for any action but a retry. */
JobCommand job_command_for(const job *job, Action action, const spans *tasks);
