#include "cli/commands/job_arguments.h"
#include "cli/files/stale_inputs.h"

static bool retry(client *agent, const JobStatus *job, GError **error)
{
    uint32_t count = 0;
    g_autofree char *stale = stale_inputs_describe(agent, job, error);
    if (!stale || !jobs_send_command(agent, job->ref, ACTION__RETRY, &count, error))
        return false;
    if (count && stale[0])
        say("%s", stale);
    if (count)
        say("%u task%s will run again; to wait: shoal wait %s", count, count == 1 ? "" : "s",
            job->ref->id);
    else
        say("job %s has no failed or cancelled task", job->ref->id);
    return true;
}

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, retry, error);
}

const command retry_command = {
    .name = "retry",
    .operands = "JOB...",
    .summary = "Run again the tasks that failed or were cancelled",
    .details = JOB_NAMING
    "They keep their numbers, and their new results replace the old. Files that --in\n"
    "shipped stay as they were submitted.\n\n"
    "Example:\n"
    "  shoal retry last && shoal wait last\n",
    .run = run,
};
