#include "client/request/skip_done_jobs.h"

#include "client/pool/jobs.h"
#include "common/dir_identity.h"
#include "core/base/job_order.h"

typedef struct {
    const request *asked;
    uint64_t kind;
    GPtrArray *found;
    GHashTable *seen; /* ids */
} earlier_job_search;

static bool has_same_command(const earlier_job_search *self, const JobSpec *spec)
{
    return spec->kind == self->kind && spec->width == rows_columns(self->asked->rows).width;
}

/* With --wd, or across some mounts, there is only the path to go by. */
static bool has_same_directory(const CommandSpec *now, const CommandSpec *earlier)
{
    dir_identity_likeness likeness =
        now->dir_identity->inode && earlier->dir_identity->inode
            ? dir_identity_compare(now->dir_identity, earlier->dir_identity)
            : DIR_IDENTITY_UNKNOWN;
    g_autofree char *path = wire_text(now->directory);
    g_autofree char *earlier_path = wire_text(earlier->directory);
    return likeness == DIR_IDENTITY_UNKNOWN ? g_str_equal(path, earlier_path)
                                            : likeness != DIR_IDENTITY_DIFFERENT;
}

static bool add_job(earlier_job_search *self, const JobStatus *job, GError **error);

/* A job that has been removed is no longer listed. */
static bool add_by_id(earlier_job_search *self, const char *id, GError **error)
{
    if (g_hash_table_contains(self->seen, id))
        return true;
    g_autoptr(GPtrArray) listed = jobs_list(self->asked->agent, id, 1, error);
    return listed && (!listed->len || add_job(self, listed->pdata[0], error));
}

static bool add_job(earlier_job_search *self, const JobStatus *job, GError **error)
{
    if (!has_same_command(self, job->spec) || !g_hash_table_add(self->seen, g_strdup(job->ref->id)))
        return true;
    Answer *described = jobs_command_spec(self->asked->agent, job->ref, error);
    if (!described)
        return false;
    if (!has_same_directory(self->asked->command_spec, described->watched->command_spec)) {
        hooks_notify(self->asked->hooks, NOTICE_REMARK,
                     "job %s ran in another directory, so none of its rows is skipped",
                     job->ref->id);
        wire_free(described);
        return true;
    }
    g_ptr_array_add(self->found, described);
    for (size_t i = 0; i < described->watched->command_spec->n_skipped_from; i++)
        if (!add_by_id(self, described->watched->command_spec->skipped_from[i]->id, error))
            return false;
    return true;
}

/* Of JobStatus, the newest first. */
static GPtrArray *list_named(const earlier_job_search *self, const char *name, bool is_own,
                             GError **error)
{
    client *agent = self->asked->agent;
    g_autoptr(GPtrArray) listed = name[0] ? jobs_list(agent, name, UINT32_MAX, error)
                                          : g_ptr_array_new_with_free_func(wire_free);
    for (guint i = listed ? listed->len : 0; i-- > 0;)
        if (!g_str_equal(((JobStatus *)listed->pdata[i])->spec->name, name))
            g_ptr_array_remove_index(listed, i);
    if (listed && !listed->len && !is_own)
        g_ptr_array_add(listed, jobs_find(agent, name, error));
    return *error ? NULL : g_steal_pointer(&listed);
}

/* Under the job's own name, a command that has been edited since is no mistake. */
static bool add_named(earlier_job_search *self, const char *name, GError **error)
{
    bool is_own = g_strcmp0(name, self->asked->job.name) == 0;
    g_autoptr(GPtrArray) jobs = list_named(self, name, is_own, error);
    bool any_same = false;
    for (guint i = 0; jobs && i < jobs->len; i++) {
        any_same |= has_same_command(self, ((JobStatus *)jobs->pdata[i])->spec);
        if (!add_job(self, jobs->pdata[i], error))
            return false;
    }
    if (!jobs || any_same || is_own)
        return jobs;
    const JobStatus *newest = jobs->pdata[0];
    return fail(error, "--skip-done: job %s ran another command, or had other columns: %s",
                newest->ref->id, newest->spec->command);
}

static int newest_first(const void *left, const void *right)
{
    return job_compare_newest_first((*(Answer *const *)left)->watched->job->spec,
                                    (*(Answer *const *)right)->watched->job->spec);
}

GPtrArray *skip_done_find_jobs(const request *asked, uint64_t kind, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(wire_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    earlier_job_search self = {.asked = asked, .kind = kind, .found = found, .seen = seen};
    for (const char *const *name = asked->job.skip_done; *name; name++)
        if (!add_named(&self, *name, error))
            return NULL;
    g_ptr_array_sort(found, newest_first);
    return g_steal_pointer(&found);
}
