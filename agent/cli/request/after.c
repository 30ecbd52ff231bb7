#include "cli/request/after.h"

#include "cli/client/jobs.h"
#include "cli/follow/await.h"
#include "cli/follow/follow.h"

static bool outwait(client *agent, const JobStatus *job, GError **error)
{
    if (!job_status_is_over(job))
        say_on_terminal("waiting for job %s, since the inputs are read only after it",
                        job->ref->id);
    following watcher = {
        .printer = {.agent = agent, .job = job->ref}, .until_over = true, .until_delivered = true};
    wire_auto JobStatus *ended = follow(&watcher, error);
    return ended && (ended->phase == PHASE__SUCCEEDED ||
                     fail(error, "it comes after job %s, which did not succeed", job->ref->id));
}

static bool add_job(const request *asked, const JobStatus *job, GPtrArray *earlier, GError **error)
{
    g_ptr_array_add(earlier, wire_copy(job->ref));
    return !asked->options.in || outwait(asked->agent, job, error);
}

GPtrArray *after_find_jobs(request *asked, GError **error)
{
    g_auto(GStrv) names = job_options_split(asked->options.dry_run ? NULL : asked->options.after);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(wire_free);
    for (char **name = names; *name; name++) {
        wire_auto JobStatus *job =
            request_connect(asked, error) ? jobs_find(asked->agent, *name, error) : NULL;
        g_autoptr(GPtrArray) others =
            job ? await_list_relied_on(asked->agent, job->plan, error) : NULL;
        if (!others || !add_job(asked, job, earlier, error))
            return NULL;
        for (guint i = 0; i < others->len; i++)
            if (!add_job(asked, others->pdata[i], earlier, error))
                return NULL;
    }
    return g_steal_pointer(&earlier);
}
