#include "cli/follow/task_table.h"

#include "cli/follow/job_warnings.h"
#include "client/follow/outcome_text.h"
#include "client/pool/jobs.h"
#include "common/expand_placeholders.h"

#define SHOWN_VALUE_BYTES 60

static const char *const own_columns[] = {"task",    "status",         "exit",    "agent",
                                          "attempt", "run_s",          "peak_mb", "started",
                                          "error",   "script_version", NULL};

typedef struct {
    table *table;
    table_format format;
    const JobStatus *job;
} listing;

/* Values keep their names from the CSV, unless that would give two columns one name. */
static GStrv name_columns(const CommandSpec *command_spec, uint32_t width)
{
    GStrv names = g_new0(char *, width + G_N_ELEMENTS(own_columns));
    names[0] = g_strdup(own_columns[0]);
    for (uint32_t i = 0; i < width; i++) {
        g_autofree char *given =
            i < command_spec->n_columns ? wire_text(command_spec->columns[i]) : g_strdup("");
        bool taken = g_strv_contains(own_columns, given) ||
                     g_strv_contains((const char *const *)names, given);
        names[i + 1] = !given[0]
                           ? (width == 1 ? g_strdup("value") : g_strdup_printf("value%u", i + 1))
                       : taken ? g_strdup_printf("%s_%u", given, i + 1)
                               : g_strdup(given);
    }
    for (size_t i = 1; own_columns[i]; i++)
        names[width + i] = g_strdup(own_columns[i]);
    return names;
}

/* NULL unless the task is running. */
static const char *runner_of(const JobStatus *job, uint32_t task)
{
    for (size_t i = 0; i < job->n_shares; i++)
        for (size_t j = 0; j < job->shares[i]->n_running; j++)
            if (job->shares[i]->running[j] == task)
                return job->shares[i]->agent;
    return NULL;
}

static void add_unfinished(const listing *self, const Result *result)
{
    const char *runner = runner_of(self->job, result->task);
    table_text(self->table, runner ? "running" : outcome_word(result));
    table_empty(self->table);
    (runner ? table_text(self->table, runner) : table_empty(self->table));
    for (int i = 0; i < 6; i++)
        table_empty(self->table);
}

static void add_finished(const listing *self, const Result *result)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(result->started_at_us / SECOND);
    g_autofree char *started =
        start && result->started_at_us ? g_date_time_format_iso8601(start) : g_strdup("");
    g_autofree char *words =
        result->reason[0] ? g_strdup(result->reason) : outcome_last_words(result);
    table_text(self->table, outcome_word(result));
    table_integer(self->table, outcome_exit_status(result));
    table_text(self->table, result->agent);
    table_integer(self->table, result->attempt);
    table_number(self->table, seconds_of(result->run_us), 3);
    table_number(self->table, (double)result->peak_bytes / 1e6, 1);
    table_text(self->table, started);
    table_text(self->table, outcome_exit_status(result) ? words : "");
    g_autofree char *version = script_version_text(result->script_version);
    (result->script_version ? table_text(self->table, version) : table_empty(self->table));
}

static void add_task(void *data, const Result *result, ProtobufCBinaryData row)
{
    const listing *self = data;
    g_autofree const char **values = row_values(row);
    uint32_t count = g_strv_length((char **)values);
    table_integer(self->table, result->task);
    for (uint32_t i = 0; i < self->job->spec->width; i++) {
        const char *value = i < count ? values[i] : "";
        table_bytes(self->table, value,
                    strnlen(value, self->format == TABLE_TEXT ? SHOWN_VALUE_BYTES : row.len));
    }
    if (result->attempt)
        add_finished(self, result);
    else
        add_unfinished(self, result);
}

bool task_table_print(client *agent, const JobRef *job, table_format format, uint32_t task,
                      bool only_failed, GError **error)
{
    wire_auto Answer *described = jobs_command_spec(agent, job, error);
    if (!described)
        return false;
    g_auto(GStrv) names =
        name_columns(described->watched->command_spec, described->watched->job->spec->width);
    listing self = {.table = table_new(stdout, format, (const char *const *)names),
                    .format = format,
                    .job = described->watched->job};
    WatchJob watch = WATCH_JOB__INIT;
    watch.with_rows = watch.with_gaps = watch.brief = true;
    watch.only_failed = only_failed;
    watch.cursor = task ? task - 1 : 0;
    watch.last_task = task;
    bool complete = jobs_visit(agent, job, watch, add_task, &self, error);
    table_end(self.table);
    return complete;
}
