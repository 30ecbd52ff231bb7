#include "top/polling/task_list_rows.h"

#include "client/follow/outcome_text.h"
#include "client/pool/jobs.h"
#include "common/expand_placeholders.h"
#include "core/keeping/job_table/record_rules.h"

/* After this many pages the screen is brought up to date. A page is up to 4,000 results. */
#define PAGES_AT_ONCE 10

const Share *task_runner(const JobStatus *job, uint32_t task)
{
    for (size_t i = 0; i < job->n_shares; i++)
        for (size_t j = 0; j < job->shares[i]->n_running; j++)
            if (job->shares[i]->running[j] == task)
                return job->shares[i];
    return NULL;
}

static void describe_failure(task_row *self, const Result *result)
{
    g_autofree char *cause = outcome_cause(result);
    g_autofree char *words = outcome_last_words(result);
    self->state = TASK_FAILED;
    g_snprintf(self->cause, sizeof self->cause, "%s%s%s", cause, words[0] ? ": " : "", words);
}

static task_row row_of(const JobStatus *job, const Result *result, ProtobufCBinaryData row)
{
    const Share *runner = result->attempt ? NULL : task_runner(job, result->task);
    bool is_unknown = !result->attempt && job->phase == PHASE__UNKNOWN;
    task_row made = {.task = result->task,
                     .state = runner ? TASK_RUNNING : TASK_IDLE,
                     .word = runner       ? "running"
                             : is_unknown ? "unknown"
                                          : outcome_word(result),
                     .attempt = result->attempt,
                     .run_us = result->run_us,
                     .has_stderr = result->err->data.len};
    g_autofree const char **values = row_values(row);
    g_autofree char *joined = g_strjoinv(" ", (char **)values);
    g_strlcpy(made.values, joined, sizeof made.values);
    g_strlcpy(made.agent, runner ? runner->agent : result->agent, sizeof made.agent);
    if (result->attempt && result_is_success(result))
        made.state = TASK_SUCCEEDED;
    else if (result->attempt && result->outcome != OUTCOME__CANCELLED)
        describe_failure(&made, result);
    return made;
}

void tasks_append(GArray *tasks, const Answer *page)
{
    for (size_t i = 0; i < page->watched->n_results; i++) {
        task_row made =
            row_of(page->watched->job, page->watched->results[i], page->watched->rows[i]);
        g_array_append_val(tasks, made);
    }
}

static void note_failure(failure_list *self, const task_row *failed)
{
    guint place = self->tasks->len;
    while (place && g_array_index(self->tasks, task_row, place - 1).task >= failed->task)
        place--;
    if (place < self->tasks->len &&
        g_array_index(self->tasks, task_row, place).task == failed->task)
        g_array_remove_index(self->tasks, place);
    if (self->tasks->len < LISTED_FAILURES)
        g_array_insert_vals(self->tasks, place, failed, 1);
}

static bool read_page(failure_list *self, client *agent, const JobRef *job, GError **error)
{
    WatchJob watch = WATCH_JOB__INIT;
    watch.sequence = RESULT_ORDER__BY_TIME;
    watch.only_failed = watch.brief = watch.with_rows = true;
    watch.cursor = self->cursor;
    wire_auto Answer *page = jobs_watch(agent, job, &watch, 0, error);
    if (!page)
        return false;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(task_row));
    tasks_append(found, page);
    for (guint i = 0; i < found->len; i++)
        if (g_array_index(found, task_row, i).state == TASK_FAILED)
            note_failure(self, &g_array_index(found, task_row, i));
    self->cursor = page->watched->cursor;
    self->failed = page->watched->job->failed;
    self->behind = page->watched->more && self->tasks->len < MIN(self->failed, LISTED_FAILURES);
    return true;
}

static bool was_retried(const failure_list *self, const JobStatus *job)
{
    return job->failed < self->failed ||
           (self->ended_at_us && job->ended_at_us != self->ended_at_us);
}

JobStatus *failure_list_update(failure_list *self, client *agent, const JobRef *job, GError **error)
{
    wire_auto Answer *now = jobs_watch(agent, job, &(WatchJob)WATCH_JOB__INIT, 0, error);
    if (!now)
        return NULL;
    const JobStatus *status = now->watched->job;
    if (self->job != job->job || was_retried(self, status)) {
        failure_list_clear(self);
        *self =
            (failure_list){.tasks = g_array_new(FALSE, FALSE, sizeof(task_row)), .job = job->job};
    }
    self->failed = status->failed;
    self->ended_at_us = status->ended_at_us;
    self->behind = self->tasks->len < MIN(status->failed, LISTED_FAILURES);
    for (int page = 0; page < PAGES_AT_ONCE && self->behind; page++)
        if (!read_page(self, agent, job, error))
            return NULL;
    return wire_copy(status);
}

void failure_list_clear(failure_list *self)
{
    g_clear_pointer(&self->tasks, g_array_unref);
    *self = (failure_list){0};
}
