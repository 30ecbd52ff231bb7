/* The jobs in which --skip-done looks for rows. */
#pragma once

#include "client/request/job_request.h"

/* An array of Answer, each with a job and its command spec, the newest first. A name stands for
 * every job with that name, and each job also brings in the jobs from which it skipped rows. Only
 * jobs with the request's command and directory are listed. It is no error if no job has the
 * request's own name yet. NULL on error. */
GPtrArray *skip_done_find_jobs(const request *asked, uint64_t kind, GError **error);
