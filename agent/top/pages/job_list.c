#include "top/pages/job_list.h"

#include "core/base/ids.h"

#define STATE_COLUMNS 10

typedef struct {
    int id, bar, done, running, failed, eta;
} job_columns;

static int rank_of(const JobStatus *job)
{
    return job_status_is_over(job) ? 2 : job->phase != PHASE__RUNNING;
}

static int by_interest(const void *left, const void *right)
{
    const JobStatus *first = *(JobStatus *const *)left, *second = *(JobStatus *const *)right;
    int64_t first_us = MAX(first->ended_at_us, first->spec->submitted_at_us);
    int64_t second_us = MAX(second->ended_at_us, second->spec->submitted_at_us);
    if (rank_of(first) != rank_of(second))
        return rank_of(first) - rank_of(second);
    return (first_us < second_us) - (first_us > second_us);
}

static uint32_t done_of(const JobStatus *job)
{
    return job->succeeded + job->failed;
}

/* Each keeper of a log without a home tells of its jobs, and some may be behind. */
GPtrArray *jobs_in_order(const Answer *pool)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < pool->inspection->n_jobs; i++) {
        const JobStatus *known = g_hash_table_lookup(by_id, pool->inspection->jobs[i]->ref->id);
        if (!known || done_of(pool->inspection->jobs[i]) > done_of(known))
            g_hash_table_insert(by_id, pool->inspection->jobs[i]->ref->id,
                                pool->inspection->jobs[i]);
    }
    GPtrArray *jobs = g_ptr_array_new();
    FOR_EACH_VALUE (JobStatus, each, by_id)
        g_ptr_array_add(jobs, each);
    g_ptr_array_sort(jobs, by_interest);
    return jobs;
}

void job_draw_progress(const JobStatus *job, row_writer *line, int bar_width)
{
    static const ink inks[] = {
        [PHASE__WAITING] = INK_PLAIN,   [PHASE__RUNNING] = INK_MIDDLE, [PHASE__PAUSED] = INK_HEAVY,
        [PHASE__SUCCEEDED] = INK_LIGHT, [PHASE__FAILED] = INK_BAD,     [PHASE__STOPPED] = INK_FAINT,
        [PHASE__UNKNOWN] = INK_BAD};
    ink ink = job->stuck ? INK_BAD : inks[job->phase];
    row_writer_cell(line, -STATE_COLUMNS, ink, "%s", job->stuck ? "stuck" : job_status_phase(job));
    row_writer_bar(line, bar_width, ink, (double)done_of(job) / MAX(job->spec->total, 1));
}

char *job_eta(const JobStatus *job)
{
    int64_t left_s = (job->eta_us + SECOND - 1) / SECOND;
    if (!left_s || job->stuck)
        return g_strdup("");
    if (left_s < 60)
        return g_strdup_printf("%ds", (int)left_s);
    if (left_s < 3600)
        return g_strdup_printf("%dm%02ds", (int)(left_s / 60), (int)(left_s % 60));
    return g_strdup_printf("%dh%02dm", (int)(left_s / 3600), (int)(left_s % 3600 / 60));
}

static int digits_of(uint32_t number)
{
    return g_snprintf(NULL, 0, "%u", number);
}

static job_columns measure(const GPtrArray *jobs)
{
    job_columns each = {.id = 8,
                        .bar = COLS >= 70 ? CLAMP(COLS / 5 - 8, 8, 24) : 0,
                        .done = 5,
                        .running = 3,
                        .failed = 4,
                        .eta = 5};
    for (guint i = 0; i < jobs->len; i++) {
        const JobStatus *job = jobs->pdata[i];
        g_autofree char *eta = job_eta(job);
        each.id = MAX(each.id, (int)strlen(job->ref->id));
        each.done = MAX(each.done, 2 * digits_of(job->spec->total) + 1);
        each.running = MAX(each.running, digits_of(job->running));
        each.failed = MAX(each.failed, digits_of(job->failed));
        each.eta = MAX(each.eta, (int)strlen(eta));
    }
    each.running = COLS >= 60 ? each.running : 0;
    return each;
}

static void draw_headings(const job_columns *each, int row)
{
    row_writer line = row_writer_at(row);
    row_writer_cell(&line, -each->id, INK_HEADING, "JOB");
    row_writer_cell(&line, -STATE_COLUMNS, INK_HEADING, "STATE");
    row_writer_cell(&line, -each->bar, INK_HEADING, "PROGRESS");
    row_writer_cell(&line, each->done, INK_HEADING, "DONE");
    row_writer_cell(&line, each->running, INK_HEADING, "RUN");
    row_writer_cell(&line, each->failed, INK_HEADING, "FAIL");
    row_writer_cell(&line, each->eta, INK_HEADING, "ETA");
    row_writer_cell(&line, -COLS, INK_HEADING, "COMMAND");
}

static void draw_job(const JobStatus *job, const job_columns *each, int row, bool selected)
{
    g_autofree char *eta = job_eta(job);
    row_writer line = row_writer_at(row);
    row_writer_lead(&line, -each->id, selected, job->ref->id);
    job_draw_progress(job, &line, each->bar);
    if (job->phase == PHASE__UNKNOWN) {
        row_writer_cell(&line, each->done, INK_PLAIN, "?/%u", job->spec->total);
        row_writer_cell(&line, each->running, INK_FAINT, "?");
        row_writer_cell(&line, each->failed, INK_FAINT, "?");
    } else {
        row_writer_cell(&line, each->done, INK_PLAIN, "%u/%u", done_of(job), job->spec->total);
        row_writer_cell(&line, each->running, job->running ? INK_PLAIN : INK_FAINT, "%u",
                        job->running);
        row_writer_cell(&line, each->failed, job->failed ? INK_BAD : INK_FAINT, "%u", job->failed);
    }
    row_writer_cell(&line, each->eta, eta[0] ? INK_PLAIN : INK_FAINT, "%s", eta[0] ? eta : "-");
    if (job->spec->name[0])
        row_writer_write(&line, INK_STRONG, "%s: ", job->spec->name);
    row_writer_write(&line, job_status_is_over(job) ? INK_FAINT : INK_PLAIN, "%s",
                     job->spec->command);
}

void jobs_draw_table(const GPtrArray *jobs, int row, const list *window, bool focused)
{
    job_columns each = measure(jobs);
    draw_headings(&each, row);
    for (int i = window->top; i < list_end(window); i++)
        draw_job(jobs->pdata[i], &each, ++row, focused && i == window->at);
}
