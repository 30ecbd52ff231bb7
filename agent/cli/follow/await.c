#include "cli/follow/await.h"

#include "cli/client/jobs.h"
#include "cli/follow/failures.h"
#include "cli/follow/follow.h"

int await_job(client *agent, const JobRef *job, FILE *joblog, GError **error)
{
    following watcher = {.printer = {.agent = agent, .job = job, .bar = progress_new()},
                         .until_over = true,
                         .until_delivered = true,
                         .joblog = joblog};
    wire_auto JobStatus *ended = follow(&watcher, error);
    progress_destroy(watcher.printer.bar);
    return ended ? failures_conclude(agent, ended, error) : 0;
}

GPtrArray *await_list_relied_on(client *agent, const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(wire_free);
    for (size_t i = 0; i < plan->n_relies_on; i++) {
        GPtrArray *listed = jobs_list(agent, plan->relies_on[i]->id, 1, error);
        if (!listed)
            return NULL;
        g_ptr_array_extend_and_steal(jobs, listed);
    }
    return g_steal_pointer(&jobs);
}

int await_relied_on(client *agent, const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) jobs = await_list_relied_on(agent, plan, error);
    int worst = 0;
    for (guint i = 0; !*error && i < jobs->len; i++) {
        int status = await_job(agent, ((JobStatus *)jobs->pdata[i])->ref, NULL, error);
        worst = MAX(worst, status);
    }
    return worst;
}
