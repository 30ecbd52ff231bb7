/* A job's state in the terms that users see. */
#pragma once

#include "core/keeping/job_table/job.h"

#include <control.pb-c.h>

/* The job must exist for users. */
Phase job_phase(const job *self);

/* The tasks of the job's sample have ended, and the others are blocked until a resume. */
bool job_sample_has_ended(const job *self);
