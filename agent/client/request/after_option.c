#include "client/request/after_option.h"

#include "client/follow/follow_results.h"
#include "client/pool/jobs.h"

static bool await_success(client *agent, const JobStatus *job, GError **error)
{
    if (!job_status_is_over(job))
        hooks_notify(client_get_hooks(agent), NOTICE_REMARK,
                     "waiting for job %s, since the inputs are read only after it", job->ref->id);
    following watcher = {
        .agent = agent, .job = job->ref, .until_over = true, .until_delivered = true};
    wire_auto JobStatus *ended = follow(&watcher, error);
    return ended && (ended->phase == PHASE__SUCCEEDED ||
                     fail_with(error, SHOAL_REFUSED, "it comes after job %s, which did not succeed",
                               job->ref->id));
}

static bool add_job(const request *asked, const JobStatus *job, GPtrArray *earlier, GError **error)
{
    g_ptr_array_add(earlier, wire_copy(job->ref));
    return !asked->job.inputs || await_success(asked->agent, job, error);
}

GPtrArray *after_find_jobs(request *asked, GError **error)
{
    const char *const *names = asked->dry_run ? NULL : asked->job.after;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(wire_free);
    for (const char *const *name = names; name && *name; name++) {
        wire_auto JobStatus *job =
            request_connect(asked, error) ? jobs_find(asked->agent, *name, error) : NULL;
        g_autoptr(GPtrArray) others =
            job ? jobs_list_relied_on(asked->agent, job->spec, error) : NULL;
        if (!others || !add_job(asked, job, earlier, error))
            return NULL;
        for (guint i = 0; i < others->len; i++)
            if (!add_job(asked, others->pdata[i], earlier, error))
                return NULL;
    }
    return g_steal_pointer(&earlier);
}
