/* What the commands that take nothing but jobs have in common. */
#pragma once

#include "cli/commands/commands.h"
#include "client/pool/jobs.h"

typedef JobStatus *(*job_finder)(client *agent, const char *text, GError **error);
typedef bool (*job_action)(client *agent, const JobStatus *job, GError **error);

/* Finds all the jobs first, so that a mistyped name changes nothing. */
bool for_each_job(client *agent, char **names, job_finder find, job_action action, GError **error);

/* Parses the arguments of such a command, and applies `action` to each job that they name. */
int run_on_jobs(const command *self, char **argv, job_action action, GError **error);
