/* A pool's history in the Standard Workload Format: its agents in the header, and then a line for
 * each attempt. docs/guide/reports.md lists the fields. */
#pragma once

#include "client/pool/client.h"

/* `jobs` is an array of JobStatus, in any order. */
bool swf_export_write(client *agent, const GPtrArray *jobs, const char *path, GError **error);
