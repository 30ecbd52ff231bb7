#include "cli/follow/await_jobs.h"

#include "cli/follow/failure_summary.h"
#include "cli/follow/output_printer.h"
#include "client/pool/jobs.h"

int await_job(client *agent, const JobRef *job, FILE *joblog, GError **error)
{
    following watcher = {.agent = agent, .job = job, .until_over = true, .until_delivered = true};
    wire_auto JobStatus *ended =
        printer_follow((printer){.shows_progress = true, .joblog = joblog}, watcher, error);
    return ended ? failures_conclude(agent, ended, error) : 0;
}

int await_relied_on(client *agent, const JobSpec *spec, GError **error)
{
    g_autoptr(GPtrArray) jobs = jobs_list_relied_on(agent, spec, error);
    int worst = 0;
    for (guint i = 0; !*error && i < jobs->len; i++) {
        int status = await_job(agent, ((JobStatus *)jobs->pdata[i])->ref, NULL, error);
        worst = MAX(worst, status);
    }
    return worst;
}
