/* How a job ended: the summary of its failures, and the exit status. */
#pragma once

#include "client/pool/client.h"

#define MOST_FAILURES_STATUS 101

/* Adds a line, for g_free, for each cause of failure so far, with its agents. Sets *status to
 * the exit status of the last, if there is one. */
bool failures_describe(client *agent, const JobStatus *job, GPtrArray *lines, int *status,
                       GError **error);

/* For a job that is over. Says what went wrong, if anything did, and returns the exit status. */
int failures_conclude(client *agent, const JobStatus *job, GError **error);
