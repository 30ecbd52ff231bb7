/* Which of a job's waiting tasks a runner should get, when they are not all alike: first
 * those whose inputs the runner holds, and among equals the longest. */
#pragma once

#include "core/keeping/job_table/input_manifest.h"
#include "core/keeping/job_table/job.h"

typedef struct task_picker task_picker;

/* `inputs` may be NULL. The job and the inputs must outlive the picker. */
task_picker *task_picker_new(context *context, log_id log, const job *job, const manifest *inputs);
void task_picker_destroy(task_picker *self);

/* After each record of the job. */
void task_picker_on_applied(task_picker *self, const Record *record);

/* Sets `count` tasks aside, until the grant that names them is applied. `blind` ignores where their
 * inputs are. */
spans task_picker_choose(task_picker *self, const member *runner, uint32_t count, bool blind);

/* The size in reference tasks of one task, and of the task that would be given next. 0 if there is
 * no telling. */
double task_picker_size(const task_picker *self, uint32_t task);
double task_picker_next_size(task_picker *self);

/* For the task that the runner would get: the time to fetch the inputs that the runner lacks, and
 * to send the result back. */
double task_picker_move_s(task_picker *self, const member *runner);

/* The job's tasks are known to differ, and so come longest first. */
bool task_picker_is_uneven(const task_picker *self);

/* The largest input among the tasks that the job still owes. */
uint64_t task_picker_largest_bytes(const task_picker *self);
