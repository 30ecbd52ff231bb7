#include "cli/request/skip_done.h"

#include "cli/client/jobs.h"
#include "common/files/digest.h"
#include "core/base/result.h"

typedef struct {
    uint64_t row; /* its fingerprint */
    bool spent;   /* a row that stands twice is skipped twice only if it succeeded twice */
} success;

static void note(void *successes, const Result *result, ProtobufCBinaryData row)
{
    if (result_is_success(result))
        g_array_append_val(successes, ((success){fingerprint(row), false}));
}

static int by_row(const void *left, const void *right)
{
    const success *first = left;
    const success *second = right;
    if (first->row != second->row)
        return first->row < second->row ? -1 : 1;
    return second->spent - first->spent;
}

/* The spent ones of a row come first, so the array stays sorted as they are spent in order. */
static bool is_undone(void *data, ProtobufCBinaryData row)
{
    GArray *successes = data;
    success wanted = {fingerprint(row), false};
    guint low = 0;
    for (guint high = successes->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (by_row(&g_array_index(successes, success, middle), &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool done = low < successes->len && g_array_index(successes, success, low).row == wanted.row;
    if (done)
        g_array_index(successes, success, low).spent = true;
    return !done;
}

bool skip_done(client *agent, char **jobs, uint64_t kind, rows *rows, GError **error)
{
    g_autoptr(GArray) successes = g_array_new(FALSE, FALSE, sizeof(success));
    Watch watch = WATCH__INIT;
    watch.with_rows = watch.brief = true;
    for (; *jobs; jobs++) {
        wire_auto JobStatus *job = jobs_find(agent, *jobs, error);
        if (job && (job->plan->kind != kind || job->plan->width != rows_columns(rows).width))
            return fail(error, "--skip-done: job %s ran another command, or had other columns: %s",
                        job->ref->id, job->plan->command);
        if (!job || !jobs_visit(agent, job->ref, watch, note, successes, error))
            return false;
    }
    g_array_sort(successes, by_row);
    uint32_t before = rows_count(rows);
    if (!rows_filter(rows, is_undone, successes, error))
        return false;
    say("skipping %u of %u rows, which have succeeded already", before - rows_count(rows), before);
    return true;
}
