#include "cli/client/jobs.h"

#include "common/clock.h"
#include "core/base/ids.h"
#include "draw/text.h"

/* How long word of a log that was just founded, or just taken over, may take to get here. */
#define GOSSIP_US SECOND

#define ID_LENGTH 8

typedef struct {
    log_id log;
    bool readable; /* a keeper is up */
} known_log;

static void note_log(GArray *logs, log_id log, bool readable)
{
    for (guint i = 0; i < logs->len; i++) {
        if (g_array_index(logs, known_log, i).log == log) {
            g_array_index(logs, known_log, i).readable |= readable;
            return;
        }
    }
    g_array_append_val(logs, ((known_log){log, readable}));
}

static GArray *list_logs(client *agent, GError **error)
{
    wire_auto Answer *roll = client_roll(agent, false, error);
    GArray *logs = roll ? g_array_new(FALSE, FALSE, sizeof(known_log)) : NULL;
    for (size_t i = 0; roll && i < roll->n_agents; i++) {
        const Member *each = roll->agents[i]->member;
        for (size_t j = 0; j < each->n_roles && !roll_has_replaced(roll, roll->agents[i]); j++)
            note_log(logs, each->roles[j]->log, each->health == HEALTH__ALIVE);
    }
    return logs;
}

static bool list_log(client *agent, log_id log, Listing listing, GPtrArray *found, GError **error)
{
    for (bool more = true; more && listing.most;) {
        wire_auto Answer *page =
            client_ask(agent, (target){.log = log}, &listing, USUAL_PATIENCE_US, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_ptr_array_add(found, wire_copy(page->jobs[i]));
        listing.most -= (uint32_t)MIN(listing.most, page->n_jobs);
        listing.before = page->cursor;
        more = page->more;
    }
    return true;
}

static int newest_first(const void *left, const void *right)
{
    int64_t first = (*(JobStatus *const *)left)->plan->submitted_at_us;
    int64_t second = (*(JobStatus *const *)right)->plan->submitted_at_us;
    return (first < second) - (first > second);
}

GPtrArray *jobs_list(client *agent, const char *match, uint32_t most, GError **error)
{
    g_autoptr(GArray) logs = list_logs(agent, error);
    if (!logs)
        return NULL;
    bool is_id = false;
    for (guint i = 0; i < logs->len; i++)
        is_id |= job_id_names_log(match, g_array_index(logs, known_log, i).log);
    Listing listing = LISTING__INIT;
    listing.match = (char *)match;
    listing.most = most;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(wire_free);
    for (guint i = 0; i < logs->len; i++) {
        known_log each = g_array_index(logs, known_log, i);
        if (!each.readable && !match[0] && most > 1)
            say("some jobs are not listed, since all their keepers are down; see 'shoal peers'");
        if ((is_id ? job_id_names_log(match, each.log) : each.readable) &&
            !list_log(agent, each.log, listing, found, error))
            return NULL;
    }
    g_ptr_array_sort(found, newest_first);
    return g_steal_pointer(&found);
}

static JobStatus *choose(GPtrArray *found, const char *text, GError **error)
{
    for (guint i = 0; i < found->len; i++) {
        const JobStatus *each = found->pdata[i];
        if (found->len == 1 || g_str_equal(text, "last") || g_str_equal(each->plan->name, text))
            return g_ptr_array_steal_index(found, i);
    }
    g_autofree char *shown = text_printable(text, strlen(text));
    if (found->len)
        error_set(error, "\"%s\" starts several jobs' ids, such as %s and %s", shown,
                  ((JobStatus *)found->pdata[0])->ref->id, ((JobStatus *)found->pdata[1])->ref->id);
    else
        error_set(error, "there is no job \"%s\"; 'shoal status' lists the jobs", shown);
    return NULL;
}

JobStatus *jobs_find(client *agent, const char *text, GError **error)
{
    bool last = g_str_equal(text, "last");
    bool may_be_new = strlen(text) >= ID_LENGTH && !text[strspn(text, G_CSET_a_2_z G_CSET_DIGITS)];
    if (!text[0]) {
        error_set(error, "the job's name is empty; did the command that made it fail?");
        return NULL;
    }
    for (int64_t until_us = clock_now_us() + GOSSIP_US;; g_usleep(20 * MS)) {
        g_autoptr(GPtrArray) found = jobs_list(agent, last ? "" : text, last ? 1 : 50, error);
        if (!found || found->len || !may_be_new || clock_now_us() >= until_us)
            return found ? choose(found, text, error) : NULL;
    }
}

JobStatus *jobs_find_task(client *agent, const char *text, uint32_t *task, GError **error)
{
    const char *dot = strrchr(text, '.');
    guint64 number = 0;
    bool names_task = dot && g_ascii_string_to_unsigned(dot + 1, 10, 0, G_MAXUINT32, &number, NULL);
    g_autofree char *name = g_strndup(text, names_task ? (size_t)(dot - text) : strlen(text));
    wire_auto JobStatus *job = jobs_find(agent, name, error);
    *task = (uint32_t)number;
    if (job && names_task && (!number || number > job->plan->total)) {
        error_set(error, "job %s has tasks 1 to %u, and no task %u", job->ref->id, job->plan->total,
                  *task);
        return NULL;
    }
    return g_steal_pointer(&job);
}

Answer *jobs_watch(client *agent, const JobRef *job, Watch *watch, int64_t patience_us,
                   GError **error)
{
    watch->job = job->job;
    Answer *page = client_ask(agent, (target){.log = job->log}, watch, patience_us, error);
    g_assert(!page ||
             (page->n_jobs == 1 && page->n_rows == (watch->with_rows ? page->n_results : 0)));
    watch->cursor = page ? page->cursor : watch->cursor;
    return page;
}

bool jobs_visit(client *agent, const JobRef *job, Watch watch, result_visitor visit, void *data,
                GError **error)
{
    watch.sequence = SEQUENCE__SO_FAR;
    for (bool more = true; more;) {
        wire_auto Answer *page = jobs_watch(agent, job, &watch, USUAL_PATIENCE_US, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_results; i++)
            visit(data, page->results[i], page->n_rows ? page->rows[i] : (ProtobufCBinaryData){0});
        more = page->more;
    }
    return true;
}

Answer *jobs_recipe(client *agent, const JobRef *job, GError **error)
{
    Watch watch = WATCH__INIT;
    watch.with_recipe = true;
    return jobs_watch(agent, job, &watch, USUAL_PATIENCE_US, error);
}

bool jobs_order(client *agent, const JobRef *job, Action action, uint32_t *retried, GError **error)
{
    Control control = CONTROL__INIT;
    control.job = job->job;
    control.action = action;
    for (bool more = true; more;) {
        wire_auto Answer *answer =
            client_ask(agent, (target){.log = job->log}, &control, USUAL_PATIENCE_US, error);
        if (!answer)
            return false;
        if (retried)
            *retried += answer->retried;
        control.cursor = answer->cursor;
        more = answer->more;
    }
    return true;
}

bool jobs_cancel(client *agent, const JobRef *job, GError **error)
{
    if (!jobs_order(agent, job, ACTION__CANCEL, NULL, error))
        return false;
    Watch watch = WATCH__INIT;
    watch.wait_ms = 3000;
    for (int round = 0;; round++) {
        wire_auto Answer *page = jobs_watch(agent, job, &watch, USUAL_PATIENCE_US, error);
        if (!page || job_status_is_over(page->jobs[0]))
            return page;
        if (round == 0)
            say("job %s is cancelled; waiting for word that its last tasks have ended", job->id);
    }
}

const char *job_status_phase(const JobStatus *status)
{
    static const char *const names[] = {
        [PHASE__WAITING] = "waiting", [PHASE__RUNNING] = "running",
        [PHASE__PAUSED] = "paused",   [PHASE__SUCCEEDED] = "succeeded",
        [PHASE__FAILED] = "failed",   [PHASE__STOPPED] = "cancelled",
    };
    return status->delivering && status->phase == PHASE__SUCCEEDED ? "delivering"
                                                                   : names[status->phase];
}
