#include "cli/request/request.h"

#include "cli/client/jobs.h"
#include "cli/client/local_pool.h"
#include "cli/files/outputs.h"
#include "cli/follow/follow.h"
#include "cli/request/csv.h"
#include "cli/request/sample.h"
#include "cli/request/skip_done.h"
#include "cli/request/surroundings.h"
#include "cli/request/unread_stdin.h"
#include "common/expand.h"
#include "common/files/digest.h"
#include "common/paths.h"
#include "core/base/limits.h"
#include "draw/text.h"

#define SHOWN_COMMAND_BYTES 200

void request_clear(request *self)
{
    job_options_clear(&self->options);
    rows_destroy(self->rows);
    shipment_destroy(self->inputs);
    wire_free(self->plan);
    wire_free(self->recipe);
    client_destroy(self->agent);
}

bool request_connect(request *self, GError **error)
{
    self->agent = self->agent ? self->agent : local_pool_demand(self->options.dir, error);
    return self->agent;
}

/* Cuts the inputs off the operands, which leaves the command. Returns them, for g_strfreev. */
static GStrv take_inputs(char **operands)
{
    while (*operands && !rows_is_separator(*operands))
        operands++;
    GStrv inputs = g_strdupv(operands);
    for (; *operands; operands++)
        g_free(g_steal_pointer(operands));
    return inputs;
}

static GStrv list_templates(const job_options *options, char **words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char **lists[] = {words, options->env, options->in, options->out};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **text = lists[i]; text && *text; text++)
            g_strv_builder_add(builder, *text);
    return g_strv_builder_end(builder);
}

static bool is_stdin(const char *path)
{
    return g_strcmp0(path, "-") == 0 || g_strcmp0(path, "/dev/stdin") == 0;
}

static bool names_stdin(char **inputs)
{
    for (bool files = false; *inputs; inputs++) {
        files = rows_is_separator(*inputs) ? g_str_has_prefix(*inputs, "::::") : files;
        if (files && is_stdin(*inputs))
            return true;
    }
    return false;
}

/* With no other input, stdin has the values if anything would use them. */
static bool wants_values(const job_options *options, char **words)
{
    columns one = {.width = 1};
    g_autoptr(template) command = template_new(words, options->env, &one, NULL);
    g_autoptr(template) paths = template_of_paths(options->in, &one, NULL);
    return options->colsep || (command && command->has_placeholder) ||
           (command && paths && paths->has_placeholder);
}

static bool read_inputs(request *self, char **words, uint32_t *max_running, GError **error)
{
    const job_options *options = &self->options;
    g_auto(GStrv) inputs = take_inputs(words);
    g_auto(GStrv) templates = list_templates(options, words);
    source_format format = {.nul = options->nul,
                            .colsep = options->colsep,
                            .skip_comments = options->skip_comments,
                            .as_is = options->as_is,
                            .templates = templates,
                            .are_scripts = !words[0]};
    if (options->nul && options->colsep)
        return fail(error, "--colsep splits lines, so it cannot go with -0");
    if (options->csv || options->array || inputs[0]) {
        self->read_stdin = is_stdin(options->csv) || names_stdin(inputs);
        return (!options->csv ||
                rows_add(self->rows, source_of_csv(options->csv, &format, error))) &&
               (!options->array ||
                rows_add(self->rows, source_of_array(options->array, max_running, error))) &&
               rows_add_words(self->rows, inputs, &format, error);
    }
    if (!words[0] && isatty(STDIN_FILENO))
        return fail(error, "there is no command; try: shoal run echo ::: a b c");
    self->read_stdin = wants_values(options, words);
    return !self->read_stdin || rows_add_file(self->rows, "-", &format, error);
}

static bool check_row(void *command, const char *const *values, uint32_t task G_GNUC_UNUSED,
                      GError **error)
{
    return template_check_row(command, values, error);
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

/* An earlier job may be making this one's inputs, and those are read now. */
static bool outwait(request *self, const JobStatus *job, GError **error)
{
    if (!job_status_is_over(job))
        say_on_terminal("waiting for job %s, since the inputs are read only after it",
                        job->ref->id);
    following watcher = {
        {self->agent, .job = job->ref}, .until_over = true, .until_delivered = true};
    wire_auto JobStatus *ended = follow(&watcher, error);
    return ended && (ended->phase == PHASE__SUCCEEDED ||
                     fail(error, "it comes after job %s, which did not succeed", job->ref->id));
}

static GPtrArray *find_earlier_jobs(request *self, GError **error)
{
    g_auto(GStrv) names = split_lists(self->options.dry_run ? NULL : self->options.after);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(wire_free);
    for (char **name = names; *name; name++) {
        wire_auto JobStatus *job =
            request_connect(self, error) ? jobs_find(self->agent, *name, error) : NULL;
        if (!job || (self->options.in && !outwait(self, job, error)))
            return NULL;
        g_ptr_array_add(earlier, wire_copy(job->ref));
    }
    return g_steal_pointer(&earlier);
}

static bool check_program(const request *self, const template *command, GError **error)
{
    const Word *first = command->words->pdata[0];
    g_autofree char *name = first->n_pieces == 1 ? wire_text(first->pieces[0]->text) : NULL;
    g_autofree char *found = name ? program_find(name, g_getenv("PATH"), ".") : NULL;
    if (name && !found && !command->is_script && self->options.in &&
        g_file_test(name, G_FILE_TEST_EXISTS) && !shipment_holds(self->inputs, name))
        return fail(error, "%s is no program; if it is an input, give it an --in of its own", name);
    return !name || name[0] == '/' || !strchr(name, '/') || shipment_holds(self->inputs, name) ||
           fail(error, "a task's directory holds only its inputs; for the program, add: --in %s",
                name);
}

static bool list_inputs(request *self, const template *command, GError **error)
{
    const job_options *options = &self->options;
    bool ships = options->in || options->out;
    if (!ships && !options->sample)
        return true;
    columns known = rows_columns(self->rows);
    g_autofree char *state = state_path(options->dir);
    template *paths = ships ? template_of_paths(options->in, &known, error) : NULL;
    self->inputs = paths || !ships ? shipment_new(paths, self->rows, state, error) : NULL;
    g_autofree char *link = self->inputs && !options->out ? shipment_find_link(self->inputs) : NULL;
    if (link)
        say_on_terminal(
            "%s is a symbolic link, so no file can come back below it; if the tasks make any "
            "there, submit from the folder that it leads to",
            link);
    return self->inputs && (!ships || check_program(self, command, error));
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
    g_autoptr(template) outputs = template_of_paths(self->options.out, &known, error);
    if (!outputs || (self->options.out && !outputs_check(outputs, self->rows, error)))
        return false;
    recipe.ships = self->options.in || self->options.out;
    recipe.outputs = (Word **)outputs->words->pdata;
    recipe.n_outputs = outputs->words->len;
    if (!job_options_apply(&self->options, &plan, &recipe, error) ||
        !(self->recipe = surroundings_add(recipe, &self->options, words, command, error)))
        return false;
    g_autoptr(GPtrArray) earlier = find_earlier_jobs(self, error);
    spans_auto sample = {0};
    if (!earlier || !list_inputs(self, command, error) ||
        (self->options.sample && !sample_choose(self->options.sample, plan.total,
                                                shipment_sizes(self->inputs), &sample, error)))
        return false;
    SPANS_LEND(plan, sample, sample);
    plan.submitted_at_us = g_get_real_time();
    plan.after = (JobRef **)earlier->pdata;
    plan.n_after = earlier->len;
    self->plan = wire_copy(&plan);
    return true;
}

static bool names_by_number(char **paths)
{
    for (; paths && *paths; paths++)
        if (strstr(*paths, "{#}"))
            return true;
    return false;
}

bool request_read(request *self, const command *command, char **argv, const GOptionEntry *more,
                  GError **error)
{
    g_auto(GStrv) words = job_options_parse(&self->options, command, argv, more, error);
    Plan plan = PLAN__INIT;
    self->rows = rows_new();
    if (!words || !read_inputs(self, words, &plan.max_running, error))
        return false;
    columns known = rows_columns(self->rows);
    g_autoptr(template) compiled = template_new(words, self->options.env, &known, error);
    if (!compiled || !rows_start(self->rows, error) ||
        (compiled->evaluated->len && !rows_visit(self->rows, check_row, compiled, error)))
        return false;
    plan.kind = kind_of(compiled);
    char **done = self->options.skip_done;
    if (done && (template_numbers_tasks(compiled) || names_by_number(self->options.out)))
        return fail(error,
                    "--skip-done numbers the remaining rows from 1, so with {#} they would take "
                    "the names of those that are done; use a value instead, or 'shoal retry'");
    if (done && !(request_connect(self, error) &&
                  skip_done(self->agent, done, plan.kind, self->rows, error)))
        return false;
    return describe(self, words, compiled, plan, error) &&
           (self->read_stdin || unread_stdin_await(error));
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
