/* --after: the jobs that a request comes after. */
#pragma once

#include "client/request/job_request.h"

/* An array of JobRef: the named jobs, and the jobs that those rely on. They may be making the
 * request's inputs, so with --in this function waits for them. NULL on error. */
GPtrArray *after_find_jobs(request *asked, GError **error);
