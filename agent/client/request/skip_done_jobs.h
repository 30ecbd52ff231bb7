/* The jobs in which --skip-done looks for rows. */
#pragma once

#include "client/request/job_request.h"

/* Of Answer, each with a job and its command spec, the newest first. A name stands for every job
 * that has it, and a job for those from which it skipped rows too. Only jobs of the request's
 * command and directory are listed. The request's own name may be one that no job has yet. NULL on
 * error. */
GPtrArray *skip_done_find_jobs(const request *asked, uint64_t kind, GError **error);
