/* Which old jobs an agent removes by itself. */
#pragma once

#include "core/keeping/job_table/job.h"

/* The job ended before that wall-clock time, and every file that it made has been written out. */
bool retention_removes(const job *self, int64_t ended_before_at_us);
