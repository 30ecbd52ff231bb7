#include "cli/request/request.h"

#include "cli/client/local_pool.h"
#include "cli/files/outputs.h"
#include "cli/request/after.h"
#include "cli/request/request_rows.h"
#include "cli/request/sample.h"
#include "cli/request/settings.h"
#include "cli/request/skip_done.h"
#include "cli/request/surroundings.h"
#include "cli/request/unread_stdin.h"
#include "common/expand.h"
#include "common/files/digest.h"
#include "common/paths.h"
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
    g_free(self->joblog);
    g_clear_pointer(&self->ignored, g_hash_table_unref);
    g_clear_pointer(&self->skipped_from, g_ptr_array_unref);
    g_clear_pointer(&self->relies_on, g_ptr_array_unref);
}

bool request_connect(request *self, GError **error)
{
    self->agent = self->agent ? self->agent : local_pool_demand(self->options.dir, error);
    return self->agent;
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
    bool ships = self->recipe->ships;
    if (!ships && !options->sample)
        return true;
    g_autofree char *state = state_path(options->dir);
    self->inputs = shipment_new(self->recipe, self->rows, state, error);
    g_autofree char *link = self->inputs && !options->out ? shipment_find_link(self->inputs) : NULL;
    if (link)
        say_on_terminal("%s is a symbolic link, so no file can come back below it; if the tasks "
                        "make any there, submit from the folder that it leads to",
                        link);
    return self->inputs &&
           (!ships || !rows_count(self->rows) || check_program(self, command, error));
}

/* Also puts the options in the plan. */
static bool write_recipe(request *self, char **words, const template *command, Plan *plan,
                         GError **error)
{
    const job_options *options = &self->options;
    Recipe recipe = recipe_of(command);
    columns known = rows_columns(self->rows);
    g_autofree ProtobufCBinaryData *names = g_new(ProtobufCBinaryData, known.width);
    for (recipe.columns = names; known.names && recipe.n_columns < known.width; recipe.n_columns++)
        names[recipe.n_columns] = wire_view_text(known.names[recipe.n_columns]);
    g_autoptr(template) inputs = template_of_paths(options->in, &known, error);
    g_autoptr(template) outputs = inputs ? template_of_paths(options->out, &known, error) : NULL;
    if (!outputs || (options->out && !outputs_check(outputs, self->rows, error)))
        return false;
    recipe.ships = options->in || options->out;
    recipe.inputs = (Word **)inputs->words->pdata;
    recipe.n_inputs = inputs->words->len;
    recipe.outputs = (Word **)outputs->words->pdata;
    recipe.n_outputs = outputs->words->len;
    if (!job_options_apply(options, plan, &recipe, error) ||
        !(self->recipe = surroundings_add(recipe, options, words, command, error)))
        return false;
    self->recipe->settings = settings_fingerprint(self->recipe, options->env, words);
    return true;
}

/* Fills in what follows from the rows that are left. */
static bool write_plan(request *self, char **words, Plan plan, const GPtrArray *earlier,
                       GError **error)
{
    g_autofree char *summary = summarise(words);
    plan.command = summary;
    g_auto(GStrv) on = plan.on = job_options_split(self->options.on);
    plan.n_on = g_strv_length(on);
    plan.total = rows_count(self->rows);
    plan.width = rows_columns(self->rows).width;
    plan.row_bytes = rows_longest_bytes(self->rows);
    spans_auto sample = {0};
    if (!job_options_apply_halt(&self->options, &plan, error) ||
        (self->options.sample && !sample_choose(self->options.sample, plan.total,
                                                shipment_sizes(self->inputs), &sample, error)))
        return false;
    SPANS_LEND(plan, sample, sample);
    plan.submitted_at_us = g_get_real_time();
    plan.after = (JobRef **)earlier->pdata;
    plan.n_after = earlier->len;
    plan.relies_on = (JobRef **)self->relies_on->pdata;
    plan.n_relies_on = self->relies_on->len;
    self->plan = wire_copy(&plan);
    self->recipe->skipped_from = (JobRef **)self->skipped_from->pdata;
    self->recipe->n_skipped_from = self->skipped_from->len;
    return true;
}

static bool names_by_number(char **paths)
{
    for (; paths && *paths; paths++)
        if (strstr(*paths, "{#}"))
            return true;
    return false;
}

static bool check_numbering(const job_options *options, const template *command, GError **error)
{
    return !options->skip_done ||
           !(template_numbers_tasks(command) || names_by_number(options->in) ||
             names_by_number(options->out)) ||
           fail(error, "--skip-done numbers the remaining rows from 1, so with {#} they would take "
                       "the names of those that are done; use a value instead, or 'shoal retry'");
}

bool request_read(request *self, const command *command, char **argv, const GOptionEntry *more,
                  GError **error)
{
    g_auto(GStrv) words = job_options_parse(&self->options, command, argv, more, error);
    Resources needs = RESOURCES__INIT;
    Plan plan = PLAN__INIT;
    plan.needs = &needs;
    self->rows = rows_new();
    self->skipped_from = g_ptr_array_new_with_free_func(wire_free);
    self->relies_on = g_ptr_array_new_with_free_func(wire_free);
    if (!words || !request_read_rows(self, words, &plan.max_running, error))
        return false;
    columns known = rows_columns(self->rows);
    g_autoptr(template) compiled = template_new(words, self->options.env, &known, error);
    if (!compiled || !rows_start(self->rows, error) ||
        (compiled->evaluated->len && !rows_visit(self->rows, check_row, compiled, error)) ||
        !check_numbering(&self->options, compiled, error) ||
        !write_recipe(self, words, compiled, &plan, error) ||
        !(self->read_stdin || unread_stdin_await(error)))
        return false;
    plan.kind = kind_of(compiled);
    g_autoptr(GPtrArray) earlier = after_find_jobs(self, error);
    if (!earlier || (self->options.skip_done &&
                     !(request_connect(self, error) && skip_done(self, plan.kind, error))))
        return false;
    return list_inputs(self, compiled, error) && write_plan(self, words, plan, earlier, error);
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
