/* Reads the sources of rows that a job's description names. */
#pragma once

#include "client/request/job_request.h"

/* Adds the job's sources to the request's rows. Sets *max_running if a source of ranges gives a
 * limit. */
bool request_read_rows(request *self, uint32_t *max_running, GError **error);

/* Whether anything in the job would use the values of a source, if it had one. */
bool job_wants_values(const shoal_job *job);
