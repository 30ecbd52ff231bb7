/* What facts.c, attempts.c, files.c and results.c share. */
#pragma once

#include "sim/faults/checks/facts.h"

#include <inttypes.h>

#define TASK "task %" PRIu64 ".%u "

static inline bool has_succeeded(const task_facts *task)
{
    return task->result && task->result->outcome == OUTCOME__EXITED && !task->result->status;
}

/* attempts.c */
void attempts_check_start(facts *self, const machine *at, const attempt_effect *start);
void attempts_check_expiry(facts *self, log_id log, const Expiry *expiry);

/* files.c */
void files_check_shown(facts *self, const job *shown);

/* results.c */
void results_check(facts *self, const store_effect *put);
void results_check_counts(facts *self, const replica *copy);
void results_check_keepers(facts *self, job_key key);
