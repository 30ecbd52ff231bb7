#include "cli/commands/job_arguments.h"

#include "cli/terminal/terminal_hooks.h"
#include "common/state_paths.h"

bool for_each_job(client *agent, char **names, job_finder find, job_action action, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(wire_free);
    for (; *names && !*error; names++)
        g_ptr_array_add(jobs, find(agent, *names, error));
    for (guint i = 0; i < jobs->len && !*error; i++)
        action(agent, jobs->pdata[i], error);
    return !*error;
}

int run_on_jobs(const command *self, char **argv, job_action action, GError **error)
{
    g_autofree char *dir = NULL;
    const GOptionEntry options[] = {DIR_OPTION(&dir), {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, G_MAXUINT, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    if (agent)
        for_each_job(agent, names, jobs_find, action, error);
    return 0;
}
