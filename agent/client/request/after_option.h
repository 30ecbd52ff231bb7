/* --after: the jobs that a request comes after. */
#pragma once

#include "client/request/job_request.h"

/* Of JobRef: the named jobs, and those that they rely on. They may be making the request's inputs,
 * so with --in this waits for them. NULL on error. */
GPtrArray *after_find_jobs(request *asked, GError **error);
