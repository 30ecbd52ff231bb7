/* Reads the sources of rows that a job's description names. */
#pragma once

#include "client/request/job_request.h"

/* Adds them to the request's rows. Sets *max_running if a source of ranges does. */
bool request_read_rows(request *self, uint32_t *max_running, GError **error);

/* Whether anything in the job would use the values of a source, if it had one. */
bool job_wants_values(const shoal_job *job);
