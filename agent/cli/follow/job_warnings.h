/* What a user must know of a job that is over, even if it has succeeded. */
#pragma once

#include "client/pool/client.h"

/* Says which tasks were started again after a fault, and whether tasks ran different scripts. */
bool job_warnings_tell(client *agent, const JobStatus *job, GError **error);

/* A script_version as users see it, for g_free. */
char *script_version_text(uint64_t version);
