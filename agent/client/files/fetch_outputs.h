/* Gets a job's files for a program that does not follow the job. */
#pragma once

#include "client/pool/client.h"

/* Writes all files so far below the directory, or only those of `task` unless that is 0. Returns
 * how many were written, even if it sets *error. */
uint64_t fetch_files(client *agent, const JobStatus *job, uint32_t task, const char *directory,
                     GError **error);

/* Delivers what the job's own directory is owed, for as long as files keep coming, up to a limit.
 */
void fetch_as_delivery_process(client *agent, const JobStatus *job, GError **error);
