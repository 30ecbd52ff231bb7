#include "client/request/task_numbering.h"

#include "common/expand_placeholders.h"
#include "common/files/folder_tree.h"
#include "common/user_scripts.h"

#include <fcntl.h>

#define NUMBER_VARIABLE "SHOAL_TASK"
#define MOST_READ_BYTES (1024 * 1024)

/* To look for a row's scripts takes system calls, so later rows have only their text checked. */
#define MOST_SEARCHED_ROWS 10000

typedef struct {
    const CommandSpec *command_spec;
    const char *directory;
    GStrv environment;
    GHashTable *read; /* paths of the scripts that have been checked */
} numbering_check;

static bool refuse(const char *what, const char *script, GError **error)
{
    return fail(error,
                "--skip-done numbers the remaining rows from 1, so with %s%s%s they would take "
                "the names of those that are done; use a value instead, or 'shoal retry'",
                what, script ? " in " : "", script ? script : "");
}

static bool mentions_number(const char *text)
{
    for (const char *at = text; (at = strstr(at, NUMBER_VARIABLE));) {
        at += strlen(NUMBER_VARIABLE);
        if (!g_ascii_isalnum(*at) && *at != '_')
            return true;
    }
    return false;
}

static bool check_texts(const char *const *texts, GError **error)
{
    for (; texts && *texts; texts++)
        if (mentions_number(*texts))
            return refuse(NUMBER_VARIABLE, NULL, error);
    return true;
}

/* The search ends at the first NUL, so a compiled program passes. */
static bool check_script(const numbering_check *self, const char *script, GError **error)
{
    if (!g_hash_table_add(self->read, g_strdup(script)))
        return true;
    g_autofree char *path = g_canonicalize_filename(script, self->directory);
    closed_auto int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autofree char *text = g_malloc(MOST_READ_BYTES + 1);
    ssize_t length = file < 0 ? 0 : read(file, text, MOST_READ_BYTES);
    text[MAX(length, 0)] = '\0';
    return !mentions_number(text) || refuse(NUMBER_VARIABLE, script, error);
}

static bool check_found(const numbering_check *self, const script_search *found, GError **error)
{
    for (guint i = 0; found->functions && i < found->functions->len; i++)
        if (mentions_number(found->functions->pdata[i]))
            return refuse(NUMBER_VARIABLE, "an exported function", error);
    for (guint i = 0; found->scripts && i < found->scripts->len; i++)
        if (!check_script(self, found->scripts->pdata[i], error))
            return false;
    return true;
}

static bool check_row(void *data, const char *const *values, uint32_t task, GError **error)
{
    const numbering_check *self = data;
    g_auto(script_search) found = {.directory = self->directory, .environment = self->environment};
    if (task <= MOST_SEARCHED_ROWS)
        script_search_row(&found, self->command_spec, values, task);
    return check_texts(values, error) && check_found(self, &found, error);
}

static bool names_by_number(const char *const *paths)
{
    for (; paths && *paths; paths++)
        if (strstr(*paths, "{#}"))
            return true;
    return false;
}

bool task_numbering_check(request *asked, GError **error)
{
    const shoal_job *job = &asked->job;
    const CommandSpec *command_spec = asked->command_spec;
    if (!job->skip_done)
        return true;
    if (template_numbers_tasks(asked->command) || names_by_number(job->inputs) ||
        names_by_number(job->outputs))
        return refuse("{#}", NULL, error);
    g_autofree char *directory = wire_text(command_spec->directory);
    g_autofree const char **environment = row_values(command_spec->environment);
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    numbering_check self = {.command_spec = command_spec,
                            .directory = directory,
                            .environment = (GStrv)environment,
                            .read = read};
    g_autofree char *program =
        wire_text(command_spec->is_script ? command_spec->first_program : command_spec->program);
    g_auto(script_search) found = {.directory = directory, .environment = self.environment};
    script_search_command(&found, job->command, program[0] ? program : NULL);
    return check_texts(job->command, error) && check_found(&self, &found, error) &&
           rows_visit(asked->rows, check_row, &self, error);
}
