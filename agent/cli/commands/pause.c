#include "cli/commands/job_arguments.h"

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, jobs_pause, error);
}

const command pause_command = {
    .name = "pause",
    .operands = "JOB...",
    .summary = "Start no more tasks of a job for now",
    .details = JOB_NAMING "Tasks that are running finish.\n\n"
                          "Example:\n"
                          "  shoal pause sweep\n",
    .run = run,
};
