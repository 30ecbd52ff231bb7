/* --skip-done numbers the rows that are left from 1. A task that names a file by its number would
 * then overwrite the file of a row that was skipped. */
#pragma once

#include "client/request/job_request.h"

/* Refuses a request with --skip-done whose tasks use their number. Needs the command spec. */
bool task_numbering_check(request *asked, GError **error);
