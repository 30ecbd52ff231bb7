#include "cli/commands/orders.h"

static bool cancel(client *agent, const JobStatus *job, GError **error)
{
    if (job_status_is_over(job))
        say("job %s is over already", job->ref->id);
    return job_status_is_over(job) || jobs_cancel(agent, job->ref, error);
}

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, cancel, error);
}

const command cancel_command = {
    "cancel",
    "JOB...",
    "End jobs, and every process of their tasks",
    JOB_NAMING
    "Tasks get SIGTERM, and SIGKILL half a second later. It returns once they have gone. Results\n"
    "so far are kept.\n\n"
    "Example:\n"
    "  shoal cancel last\n",
    .run = run,
};
