#include "cli/request/request_rows.h"

#include "cli/files/input_version.h"
#include "cli/request/csv.h"
#include "cli/request/template.h"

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

/* A list of rows is no input of the tasks, even if it lies in a folder that they get. */
static void note_list(request *self, const char *path)
{
    self->read_stdin |= is_stdin(path);
    if (self->options.in)
        ignored_files_add(self->ignored, is_stdin(path) ? "/dev/stdin" : path);
}

static void note_lists(request *self, char **inputs)
{
    self->ignored = self->options.in ? ignored_files_new() : g_hash_table_new(NULL, NULL);
    if (self->joblog)
        ignored_files_add(self->ignored, self->joblog + (self->joblog[0] == '+'));
    if (self->options.csv)
        note_list(self, self->options.csv);
    for (bool files = false; *inputs; inputs++) {
        if (rows_is_separator(*inputs))
            files = g_str_has_prefix(*inputs, "::::");
        else if (files)
            note_list(self, *inputs);
    }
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

bool request_read_rows(request *self, char **words, uint32_t *max_running, GError **error)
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
    note_lists(self, inputs);
    if (options->csv || options->array || inputs[0]) {
        return (!options->csv ||
                rows_add(self->rows, source_of_csv(options->csv, &format, error))) &&
               (!options->array ||
                rows_add(self->rows, source_of_array(options->array, max_running, error))) &&
               rows_add_words(self->rows, inputs, &format, error);
    }
    if (!words[0] && isatty(STDIN_FILENO))
        return fail(error, "there is no command; try: shoal run echo ::: a b c");
    if (!wants_values(options, words))
        return true;
    note_list(self, "-");
    return rows_add_file(self->rows, "-", &format, error);
}
