/* Gets this keeper its copies of long output: from the runner before the result is committed, or
 * from another keeper afterwards. */
#pragma once

#include "core/base/context.h"

typedef struct copies copies;

copies *copies_new(context *context);
void copies_destroy(copies *self);

/* A runner asks. It is told once the copy is durable. */
void copies_on_keep(copies *self, const member *runner, const Keep *keep);

/* A committed result names the blob, and this keeper may have no sound copy. The need is stored,
 * and stands until it is met. */
void copies_need(copies *self, const Blob *blob);

void copies_on_fetched(copies *self, uint64_t blob, pull_verdict verdict);

/* Drops the needs of a job, or of a whole log if `job` is 0. */
void copies_forget(copies *self, log_id log, job_key job);

/* Not counting output that no keeper seems to have. */
bool copies_lacking(const copies *self, log_id log);

void copies_tick(copies *self);
