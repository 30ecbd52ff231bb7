#include "cli/commands/commands.h"
#include "cli/follow/await_jobs.h"
#include "cli/follow/joblog.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/jobs.h"
#include "common/state_paths.h"

static int await(client *agent, const char *name, FILE *joblog, GError **error)
{
    wire_auto JobStatus *job = jobs_find(agent, name, error);
    int own = job ? await_job(agent, job->ref, joblog, error) : 0;
    int others = job && !*error ? await_relied_on(agent, job->spec, error) : 0;
    return MAX(own, others);
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *joblog_option = NULL;
    const GOptionEntry options[] = {JOBLOG_OPTION(&joblog_option), DIR_OPTION(&dir), {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, G_MAXUINT, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    FILE *joblog = NULL;
    if (!agent || !joblog_open(joblog_option, &joblog, error))
        return 0;
    int worst = 0;
    for (char **name = names; *name && !*error; name++) {
        int status = await(agent, *name, joblog, error);
        worst = MAX(worst, status);
    }
    joblog_close(joblog, error);
    return worst;
}

const command wait_command = {
    .name = "wait",
    .operands = "JOB...",
    .summary = "Wait until jobs are over",
    .details = JOB_NAMING
    "The exit status is that of 'run', and the highest of several. Ctrl-C leaves the "
    "job running.\n\n"
    "Example:\n"
    "  shoal wait last && ./plot\n",
    .run = run,
};
