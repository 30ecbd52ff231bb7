#include "cli/request/request.h"

#include "cli/client/jobs.h"
#include "cli/client/local_pool.h"
#include "cli/request/csv.h"
#include "cli/request/skip_done.h"
#include "cli/request/surroundings.h"
#include "common/expand.h"
#include "common/key.h"
#include "core/base/limits.h"
#include "draw/text.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The other end of `seq 3 | shoal run echo` started with us, and needs about this long to write. */
#define PIPE_PATIENCE_MS 2

#define SHOWN_COMMAND_BYTES 200

void request_clear(request *self)
{
    job_options_clear(&self->options);
    rows_destroy(self->rows);
    wire_free(self->plan);
    wire_free(self->recipe);
    client_destroy(self->agent);
}

bool request_check_stdin(const request *self, int patience_ms, GError **error)
{
    struct stat input;
    int waiting = 0;
    if (self->read_stdin || fstat(STDIN_FILENO, &input) != 0 || S_ISCHR(input.st_mode))
        return true;
    poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, patience_ms);
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting <= 0 ||
           fail(error,
                "there is data on stdin, and nothing would read it: for a task a line, put {} in "
                "the "
                "command; a task's own stdin is empty; in a loop that reads, add </dev/null");
}

static bool connect_agent(request *self, GError **error)
{
    self->agent = self->agent ? self->agent : local_pool_demand(self->options.dir, error);
    return self->agent;
}

/* Cuts the inputs off the operands, which leaves the command. */
static bool read_inputs(request *self, char **operands, uint32_t *max_running, GError **error)
{
    const job_options *options = &self->options;
    char **inputs = operands;
    while (*inputs && !rows_is_separator(*inputs))
        inputs++;
    g_auto(GStrv) words = g_strdupv(inputs);
    for (char **word = inputs; *word; word++)
        g_free(g_steal_pointer(word));
    gboolean files = FALSE;
    for (size_t i = 0; words[i]; i++) {
        files = rows_is_separator(words[i]) ? g_str_has_prefix(words[i], "::::") : files;
        self->read_stdin |=
            files && (g_str_equal(words[i], "-") || g_str_equal(words[i], "/dev/stdin"));
    }
    self->read_stdin |= g_strcmp0(options->csv, "-") == 0;
    return (!options->csv || rows_add(self->rows, source_of_csv(options->csv, operands, error))) &&
           (!options->array ||
            rows_add(self->rows, source_of_array(options->array, max_running, error))) &&
           rows_add_words(self->rows, words, options->nul, error);
}

static template *read_command(request *self, char **words, GError **error)
{
    columns known = rows_columns(self->rows);
    if (known.width)
        return template_new(words, &known, error);
    if (!words[0] && isatty(STDIN_FILENO)) {
        error_set(error, "there is no command; try: shoal run echo ::: a b c");
        return NULL;
    }
    g_autoptr(template) reading = template_new(words, &(columns){1, NULL}, NULL);
    if (!reading || !reading->has_placeholder)
        return template_new(words, &known, error);
    self->read_stdin = true;
    return rows_add(self->rows, source_of_lines("-", self->options.nul, error))
               ? g_steal_pointer(&reading)
               : NULL;
}

static bool check_rows(request *self, const template *command, GError **error)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (uint32_t left = command->evaluated->len ? rows_count(self->rows) : 0; left > 0; left--) {
        rows_next(self->rows, g_string_truncate(row, 0));
        if (!template_check_row(command, (ProtobufCBinaryData){row->len, (uint8_t *)row->str},
                                error))
            return false;
    }
    return rows_start(self->rows, error);
}

static Recipe recipe_of(const template *command)
{
    Recipe recipe = RECIPE__INIT;
    recipe.words = (Word **)command->words->pdata;
    recipe.n_words = command->words->len;
    recipe.variables = (Word **)command->variables->pdata;
    recipe.n_variables = command->variables->len;
    recipe.shown = (Word **)command->shown->pdata;
    recipe.n_shown = command->shown->len;
    recipe.is_script = command->is_script;
    return recipe;
}

/* Jobs are of one kind if they make the same commands of the same rows. */
static uint64_t kind_of(const template *command)
{
    Recipe recipe = recipe_of(command);
    g_autoptr(GBytes) packed = wire_pack(&recipe);
    return fingerprint(wire_view(packed));
}

static char *summarise(char **words)
{
    g_autoptr(GString) line = g_string_new(words[0] ? NULL : "(each row is a script)");
    for (char **word = words; *word; word++) {
        g_string_append(line, line->len ? " " : "");
        if (words[1] && strpbrk(*word, " \t\n"))
            append_quoted(line, *word);
        else
            g_string_append(line, *word);
    }
    return text_printable(line->str, MIN(line->len, SHOWN_COMMAND_BYTES));
}

static GStrv split_lists(char **lists)
{
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : g_strdup("");
    /* An empty one, as from an unset variable, must not pass for no option at all. */
    return lists && !joined[0] ? g_strdupv(lists) : g_strsplit(joined, ",", 0);
}

static GPtrArray *find_earlier_jobs(request *self, GError **error)
{
    g_auto(GStrv) names = split_lists(self->options.dry_run ? NULL : self->options.after);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(wire_free);
    for (char **name = names; *name; name++) {
        wire_auto JobStatus *job =
            connect_agent(self, error) ? jobs_find(self->agent, *name, error) : NULL;
        if (!job)
            return NULL;
        g_ptr_array_add(earlier, wire_copy(job->ref));
    }
    return g_steal_pointer(&earlier);
}

static bool describe(request *self, char **words, const template *command, Plan plan,
                     GError **error)
{
    Resources needs = RESOURCES__INIT;
    Recipe recipe = recipe_of(command);
    columns known = rows_columns(self->rows);
    g_autofree ProtobufCBinaryData *names = g_new(ProtobufCBinaryData, known.width);
    for (recipe.columns = names; known.names && recipe.n_columns < known.width; recipe.n_columns++)
        names[recipe.n_columns] = wire_view_text(known.names[recipe.n_columns]);
    g_autofree char *summary = summarise(words);
    plan.command = summary;
    g_auto(GStrv) on = plan.on = split_lists(self->options.on);
    plan.n_on = g_strv_length(on);
    plan.total = rows_count(self->rows);
    plan.width = known.width;
    plan.row_bytes = rows_longest_bytes(self->rows);
    plan.needs = &needs;
    plan.submitted_at_us = g_get_real_time();
    if (!job_options_apply(&self->options, &plan, &recipe, error) ||
        !(self->recipe = surroundings_add(recipe, &self->options, command, error)))
        return false;
    g_autoptr(GPtrArray) earlier = find_earlier_jobs(self, error);
    if (!earlier)
        return false;
    plan.after = (JobRef **)earlier->pdata;
    plan.n_after = earlier->len;
    self->plan = wire_copy(&plan);
    return true;
}

bool request_read(request *self, const command *command, char **argv, const GOptionEntry *more,
                  GError **error)
{
    g_auto(GStrv) words = job_options_parse(&self->options, command, argv, more, error);
    Plan plan = PLAN__INIT;
    self->rows = rows_new();
    if (!words || !read_inputs(self, words, &plan.max_running, error))
        return false;
    g_autoptr(template) compiled = read_command(self, words, error);
    if (!compiled || !rows_start(self->rows, error) || !check_rows(self, compiled, error))
        return false;
    plan.kind = kind_of(compiled);
    char **done = self->options.skip_done;
    if (done &&
        !(connect_agent(self, error) && skip_done(self->agent, done, plan.kind, self->rows, error)))
        return false;
    return describe(self, words, compiled, plan, error) &&
           request_check_stdin(self, PIPE_PATIENCE_MS, error);
}

void request_print(request *self)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (uint32_t task = 1; task <= self->plan->total; task++) {
        rows_next(self->rows, g_string_truncate(row, 0));
        g_autofree const char **values =
            row_values((ProtobufCBinaryData){row->len, (uint8_t *)row->str});
        g_autofree char *line = expand_shown(self->recipe, values, task);
        puts(line);
    }
}

static JobStatus *send_parts(request *self, target home, Submit part, GError **error)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (part.first = 1;; part.first += part.count) {
        g_string_truncate(rows, 0);
        for (part.count = 0;
             part.first + part.count <= self->plan->total && rows->len < BATCH_BYTES; part.count++)
            rows_next(self->rows, rows);
        part.rows = (ProtobufCBinaryData){rows->len, (uint8_t *)rows->str};
        wire_auto Answer *answer = client_ask(self->agent, home, &part, USUAL_PATIENCE_US, error);
        if (!answer)
            return NULL;
        if (answer->n_jobs)
            return wire_copy(answer->jobs[0]);
        if (part.first + part.count > self->plan->total) {
            error_set(error,
                      "the pool dropped the job while its rows were on their way; submit it again");
            return NULL;
        }
        home.agent = answer->agent;
        part.plan = NULL;
        part.recipe.len = 0;
    }
}

JobStatus *request_submit(request *self, GError **error)
{
    g_autoptr(GBytes) recipe = wire_pack(self->recipe);
    if (g_bytes_get_size(recipe) > MAX_RECIPE_BYTES) {
        error_set(error, "the command and its environment are larger than the limit of 1 MiB");
        return NULL;
    }
    Open open = OPEN__INIT;
    open.plan = self->plan;
    wire_auto Answer *opened =
        connect_agent(self, error)
            ? client_ask(self->agent, (target){0}, &open, USUAL_PATIENCE_US / 2, error)
            : NULL;
    Submit part = SUBMIT__INIT;
    part.job = random_id();
    part.plan = self->plan;
    part.recipe = wire_view(recipe);
    return opened ? send_parts(self, (target){opened->agent, opened->log}, part, error) : NULL;
}
