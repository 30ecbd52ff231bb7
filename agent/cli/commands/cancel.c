#include "cli/commands/job_arguments.h"

static int run(const command *self, char **argv, GError **error)
{
    return run_on_jobs(self, argv, jobs_cancel_unless_over, error);
}

const command cancel_command = {
    .name = "cancel",
    .operands = "JOB...",
    .summary = "End jobs, and every process of their tasks",
    .details = JOB_NAMING
    "Tasks get SIGTERM, and SIGKILL half a second later. It returns once they have gone. Results\n"
    "so far are kept.\n\n"
    "Example:\n"
    "  shoal cancel last\n",
    .run = run,
};
