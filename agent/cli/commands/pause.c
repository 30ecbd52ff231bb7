#include "cli/commands/orders.h"

static bool hold(client *agent, const JobStatus *job, GError **error)
{
    if (job_status_is_over(job))
        return fail(error, "job %s is over", job->ref->id);
    return jobs_order(agent, job->ref, ACTION__PAUSE, NULL, error);
}

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, hold, error);
}

const command pause_command = {
    "pause",
    "JOB...",
    "Start no more tasks of a job for now",
    JOB_NAMING "Tasks that are running finish.\n\n"
               "Example:\n"
               "  shoal pause sweep\n",
    .run = run,
};
