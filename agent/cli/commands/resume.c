#include "cli/commands/job_arguments.h"

static bool release(client *agent, const JobStatus *job, GError **error)
{
    return jobs_send_command(agent, job->ref, ACTION__RESUME, NULL, error);
}

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, release, error);
}

const command resume_command = {
    .name = "resume",
    .operands = "JOB...",
    .summary = "Let a paused job go on",
    .details = JOB_NAMING "\nExample:\n"
                          "  shoal resume sweep\n",
    .run = run,
};
