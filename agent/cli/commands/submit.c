#include "cli/commands/commands.h"
#include "cli/follow/failures.h"
#include "cli/follow/follow.h"
#include "cli/request/request.h"

/* The tasks that the sample holds back count as no failures here. */
static int await_sample(client *agent, const JobStatus *job, GError **error)
{
    fflush(stdout);
    following watcher = {{agent, job->ref, .bar = progress_new()},
                         .until_over = true,
                         .until_delivered = true,
                         .until_sampled = true};
    wire_auto JobStatus *sampled = follow(&watcher, error);
    progress_destroy(watcher.printer.bar);
    int status = sampled ? failures_conclude(agent, sampled, error) : 0;
    if (!sampled || !sampled->sampled)
        return status;
    return sampled->mishap[0] ? EXIT_SHOAL_ERROR : (int)MIN(sampled->failed, MOST_FAILURES_STATUS);
}

static int run(const command *self, char **argv, GError **error)
{
    g_auto(request) asked = {0};
    if (!request_read(&asked, self, argv, NULL, error))
        return 0;
    if (asked.options.dry_run) {
        request_print(&asked);
        return 0;
    }
    if (!asked.plan->total && asked.skipped_from->len) {
        const GPtrArray *having_rows = asked.relies_on->len ? asked.relies_on : asked.skipped_from;
        puts(((const JobRef *)having_rows->pdata[0])->id);
        return 0;
    }
    if (!asked.plan->total)
        return fail(error, "there are no rows, and so there is no job");
    wire_auto JobStatus *job = request_submit(&asked, error);
    if (job)
        puts(job->ref->id);
    return job && asked.options.sample ? await_sample(asked.agent, job, error) : 0;
}

const command submit_command = {
    "submit",
    REQUEST_OPERANDS,
    "Hand a job to the pool, and print its id",
    REQUEST_HELP "Once the id is printed, the job is on the disks of a majority of its keepers.\n\n"
                 "Examples:\n"
                 "  job=$(shoal submit --array 1-1000 ./simulate --seed {})\n"
                 "  shoal submit --after \"$job\" ./summarise\n",
    .run = run,
};
