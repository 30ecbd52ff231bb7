/* How a job ended: the summary of its failures, and the exit status. */
#pragma once

#include "client/pool/client.h"

#define MOST_FAILURES_STATUS 101

/* Adds a line, for g_free, for each cause of failure so far, naming the agents where it happened.
 * Sets *status to the exit status of the last task that failed, if any has. */
bool failures_describe(client *agent, const JobStatus *job, GPtrArray *lines, int *status,
                       GError **error);

/* For a job that is over. Says what went wrong, if anything did, and returns the exit status. */
int failures_conclude(client *agent, const JobStatus *job, GError **error);
