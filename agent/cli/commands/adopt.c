#include "cli/commands/job_arguments.h"
#include "cli/terminal/terminal_hooks.h"
#include "common/state_paths.h"

static bool adopt(client *agent, const JobStatus *job, GError **error)
{
    Adopt call = ADOPT__INIT;
    wire_auto Answer *done =
        client_ask(agent, (target){.log = job->ref->log}, &call, USUAL_PATIENCE_US, error);
    if (done)
        say("job %s, and the others submitted with the same keepers, go on from the copy that is "
            "left",
            job->ref->id);
    return done;
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    const GOptionEntry options[] = {DIR_OPTION(&dir), {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, G_MAXUINT, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    if (agent)
        for_each_job(agent, names, jobs_find_even_unknown, adopt, error);
    return 0;
}

const command adopt_command = {
    .name = "adopt",
    .operands = "JOB...",
    .summary = "Go on with a job whose keepers are mostly gone for good",
    .details = JOB_NAMING
    "A keeper that is up becomes the only voter. This waives two promises: what only the lost\n"
    "keepers had is lost, and if they still run, a task may run twice at once.\n\n"
    "Example:\n"
    "  shoal adopt k3f9\n",
    .run = run,
};
