/* Every task of the earlier jobs that has succeeded or is still to end goes into one array, sorted
 * by the fingerprint of its row and then newest job first. Each row of the new job looks up its
 * newest earlier task. The row is dropped if that task did the same work, and the task is then
 * spent, so that one run excuses only one row. */
#include "client/request/skip_done.h"

#include "client/files/input_table.h"
#include "client/files/input_version.h"
#include "client/pool/jobs.h"
#include "client/request/skip_done_jobs.h"
#include "common/expand_placeholders.h"
#include "common/files/content_digest.h"
#include "common/files/file_version.h"
#include "core/base/task_result.h"

#include <errno.h>
#include <fcntl.h>

typedef struct {
    const JobStatus *status;
    const CommandSpec *command_spec;
    /* Of the job's scripts as they are now; 0 if they cannot be seen from here. */
    uint64_t script_version;
    bool is_same_work; /* as far as its settings and shared inputs go */
    bool is_used;
    bool is_awaited;
} earlier_job;

/* A task that has succeeded, or is still to end. */
typedef struct {
    uint64_t row; /* the row's fingerprint */
    uint64_t input_version;
    uint32_t job; /* an index, so a newer job's is lower */
    bool is_pending;
    bool ran_other_script;
    bool is_spent; /* a row that occurs twice is skipped twice only if it was run twice */
} earlier_task;

typedef struct {
    request *asked;
    input_table *inputs;
    GPtrArray *shared;        /* of input */
    GArray *jobs;             /* of earlier_job, the newest first */
    GArray *tasks;            /* of earlier_task */
    int directory;            /* of the new job; -1 if it cannot be seen from here */
    GHashTable *script_cache; /* see version_cache_new */
    uint32_t outdated;        /* rows that run again, since their work has changed */
} comparison;

static earlier_job *job_at(const comparison *self, uint32_t index)
{
    return &g_array_index(self->jobs, earlier_job, index);
}

/* A row's script that is gone was most likely deleted because the row is done. */
static bool has_row_script_changed(const comparison *self, const Result *result)
{
    if (self->directory < 0 ||
        version_of_scripts(self->script_cache, result->row_scripts, result->n_row_scripts,
                           self->directory) == result->row_script_version)
        return false;
    for (size_t i = 0; i < result->n_row_scripts; i++) {
        g_autofree char *path = wire_text(result->row_scripts[i]);
        if (faccessat(self->directory, path, F_OK, 0) != 0)
            return false;
    }
    return true;
}

/* Files that earlier tasks have delivered into a shipped folder do not count as changes to the
 * folder. */
static void note_task(void *data, const Result *result, ProtobufCBinaryData row)
{
    comparison *self = data;
    if (!result_is_success(result)) /* a task that is still owed shows as a success of attempt 0 */
        return;
    earlier_task task = {.row = fingerprint(row),
                         .input_version = result->input_version,
                         .job = self->jobs->len - 1,
                         .is_pending = !result->attempt};
    const earlier_job *job = job_at(self, task.job);
    uint64_t then = result->script_version - result->row_script_version;
    task.ran_other_script = (job->script_version && then && then != job->script_version) ||
                            (!job->command_spec->ships && has_row_script_changed(self, result));
    g_array_append_val(self->tasks, task);
    for (size_t i = 0; i < result->n_claims; i++)
        g_hash_table_add(self->asked->ignored, GSIZE_TO_POINTER(result->claims[i]));
}

static bool read_job(comparison *self, const Answer *described, GError **error)
{
    earlier_job job = {.status = described->watched->job,
                       .command_spec = described->watched->command_spec};
    if (!job.command_spec->ships && self->directory >= 0)
        job.script_version = version_of_scripts(self->script_cache, job.command_spec->scripts,
                                                job.command_spec->n_scripts, self->directory);
    g_array_append_val(self->jobs, job);
    WatchJob watch = WATCH_JOB__INIT;
    watch.with_rows = watch.with_gaps = watch.brief = true;
    return jobs_visit(self->asked->agent, job.status->ref, watch, note_task, self, error);
}

static bool examine(const comparison *self, const GPtrArray *inputs, GError **error)
{
    for (guint i = 0; i < inputs->len; i++)
        if (!input_inspect(inputs->pdata[i], self->inputs->state, error))
            return false;
    return true;
}

static bool have_version(const comparison *self, const GPtrArray *inputs, uint64_t version)
{
    uint64_t sum = 0;
    for (guint i = 0; i < inputs->len; i++)
        sum += input_version(inputs->pdata[i], self->asked->ignored);
    return sum == version;
}

/* For when the version is not known: a task has yet to report it, or its job is from 0.2.0. */
static bool are_older_than(const comparison *self, const GPtrArray *inputs, const earlier_job *job)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < inputs->len; i++)
        input_list_changes(inputs->pdata[i], job->status->spec->submitted_at_us,
                           self->asked->ignored, self->inputs->state, changed);
    return !changed->len;
}

static bool is_same_work(const comparison *self, const earlier_job *job)
{
    if (!job->command_spec->settings)
        return job->command_spec->ships == self->asked->command_spec->ships &&
               are_older_than(self, self->shared, job);
    return job->command_spec->settings == self->asked->command_spec->settings &&
           have_version(self, self->shared, job->status->spec->input_version);
}

/* An input that is gone was most likely deleted because its row is done. */
static bool has_same_inputs(comparison *self, const earlier_task *task, ProtobufCBinaryData row)
{
    g_autofree const char **values = row_values(row);
    g_autoptr(GPtrArray) own = input_table_list(self->inputs, values, 1, NULL);
    const earlier_job *job = job_at(self, task->job);
    if (!own)
        return true;
    if (task->is_pending || !job->command_spec->settings)
        return are_older_than(self, own, job);
    return examine(self, own, NULL) && have_version(self, own, task->input_version);
}

/* Whether a file that --out names for the row was delivered, and has been deleted since. */
static bool lacks_output(const comparison *self, const earlier_task *task, ProtobufCBinaryData row)
{
    const CommandSpec *command_spec = self->asked->command_spec;
    const JobStatus *job = job_at(self, task->job)->status;
    if (!command_spec->n_outputs || self->directory < 0 || task->is_pending ||
        job_status_awaits_delivery(job) || job->delivery_error[0])
        return false;
    g_autofree const char **values = row_values(row);
    for (size_t i = 0; i < command_spec->n_outputs; i++) {
        g_autofree char *path = expand_word(command_spec->outputs[i], values, 1);
        if (faccessat(self->directory, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
            return true;
    }
    return false;
}

static int by_row(const void *left, const void *right)
{
    const earlier_task *first = left;
    const earlier_task *second = right;
    if (first->row != second->row)
        return first->row < second->row ? -1 : 1;
    if (first->is_spent != second->is_spent)
        return first->is_spent ? -1 : 1;
    return (first->job > second->job) - (first->job < second->job);
}

/* The row's newest task that is not spent, or NULL. The array stays sorted, since a row's tasks are
 * spent in order. */
static earlier_task *find_task(const comparison *self, ProtobufCBinaryData row)
{
    earlier_task wanted = {.row = fingerprint(row)};
    guint low = 0;
    for (guint high = self->tasks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (by_row(&g_array_index(self->tasks, earlier_task, middle), &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    earlier_task *found =
        low < self->tasks->len ? &g_array_index(self->tasks, earlier_task, low) : NULL;
    return found && found->row == wanted.row ? found : NULL;
}

/* Only the newest run of a row counts, since its files have replaced those of earlier runs. */
static bool is_undone(void *data, ProtobufCBinaryData row)
{
    comparison *self = data;
    earlier_task *task = find_task(self, row);
    if (!task)
        return true;
    earlier_job *job = job_at(self, task->job);
    if (!job->is_same_work || task->ran_other_script || !has_same_inputs(self, task, row) ||
        lacks_output(self, task, row)) {
        self->outdated++;
        return true;
    }
    task->is_spent = job->is_used = true;
    job->is_awaited |= task->is_pending || job_status_awaits_delivery(job->status);
    return false;
}

static bool rely_on(request *asked, const earlier_job *job, GError **error)
{
    const char *id = job->status->ref->id;
    if (job->status->delivery_error[0])
        return fail(
            error,
            "--skip-done: job %s ran some of these rows, but a file of its was not "
            "delivered; take its files with 'shoal fetch %s', or drop it with 'shoal rm %s'",
            id, id, id);
    if (job->is_awaited && job->status->phase == PHASE__PAUSED)
        hooks_notify(asked->hooks, NOTICE_WARNING,
                     "job %s holds some of these rows, and is paused; to go on: shoal resume %s",
                     id, id);
    g_ptr_array_add(asked->skipped_from, wire_copy(job->status->ref));
    if (job->is_awaited)
        g_ptr_array_add(asked->relies_on, wire_copy(job->status->ref));
    return true;
}

/* The shared inputs are read before the results, so that no file that a running job delivers is
 * seen without its result. */
static bool compare(comparison *self, const GPtrArray *described, GError **error)
{
    if (!examine(self, self->shared, error))
        return false;
    for (guint i = 0; i < described->len; i++)
        if (!read_job(self, described->pdata[i], error))
            return false;
    for (guint i = 0; i < self->jobs->len; i++)
        job_at(self, i)->is_same_work = is_same_work(self, job_at(self, i));
    g_array_sort(self->tasks, by_row);
    if (!rows_filter(self->asked->rows, is_undone, self, error))
        return false;
    for (guint i = 0; i < self->jobs->len; i++)
        if (job_at(self, i)->is_used && !rely_on(self->asked, job_at(self, i), error))
            return false;
    return true;
}

bool skip_done(request *asked, uint64_t kind, GError **error)
{
    g_autoptr(GPtrArray) described = skip_done_find_jobs(asked, kind, error);
    if (!described || !described->len)
        return described;
    g_autoptr(input_table) inputs =
        input_table_new(asked->command_spec, client_directory(asked->agent));
    g_autoptr(GPtrArray) shared = input_table_list(inputs, (const char *[]){NULL}, 0, error);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(earlier_job));
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(earlier_task));
    g_autoptr(GHashTable) script_cache = version_cache_new();
    g_autofree char *path = wire_text(asked->command_spec->directory);
    closed_auto int directory = open(path, O_PATH | O_CLOEXEC);
    comparison self = {.asked = asked,
                       .inputs = inputs,
                       .shared = shared,
                       .jobs = jobs,
                       .tasks = tasks,
                       .directory = directory,
                       .script_cache = script_cache};
    uint32_t before = rows_count(asked->rows);
    if (!shared || !compare(&self, described, error))
        return false;
    hooks_notify(
        asked->hooks, NOTICE_REMARK, "skipping %u of %u rows, which have succeeded already%s",
        before - rows_count(asked->rows), before, asked->relies_on->len ? " or are under way" : "");
    if (self.outdated)
        hooks_notify(
            asked->hooks, NOTICE_REMARK,
            "%u ran before, but with other inputs, scripts or settings, or an output is gone",
            self.outdated);
    return true;
}
