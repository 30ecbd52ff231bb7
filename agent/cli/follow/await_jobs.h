/* Waits for jobs without printing their output. */
#pragma once

#include "client/pool/client.h"

#include <stdio.h>

/* Delivers the job's files, says how the job ended, and returns its exit status. `joblog` may be
 * NULL. */
int await_job(client *agent, const JobRef *job, FILE *joblog, GError **error);

/* Waits for the jobs that `spec` relies on, and returns the highest exit status. */
int await_relied_on(client *agent, const JobSpec *spec, GError **error);
