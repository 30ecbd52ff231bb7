/* A real job's report. */
#pragma once

#include "client/pool/client.h"

/* What a file of that name should hold, for g_free; NULL on error. `marks` is of mark. */
char *job_report_of(client *agent, const JobStatus *job, const GArray *marks, const char *path,
                    GError **error);
