#include "client/request/settings_fingerprint.h"

#include "common/expand_placeholders.h"
#include "common/files/content_digest.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define FUNCTION_PREFIX "BASH_FUNC_"

static bool is_name_character(char next)
{
    return next && strchr(NAME_CHARACTERS, next);
}

/* Whether the name occurs in the text as a whole word, after `before`. */
static bool mentions(const char *text, const char *before, const char *name)
{
    g_autofree char *wanted = g_strconcat(before, name, NULL);
    for (const char *at = text; wanted[0] && (at = strstr(at, wanted)); at++)
        if (!is_name_character(at[strlen(wanted)]) &&
            (before[0] || at == text || !is_name_character(at[-1])))
            return true;
    return false;
}

static bool is_set_by(const char *const *options, const char *name)
{
    for (; options && *options; options++)
        if (strcspn(*options, "=") == strlen(name) && g_str_has_prefix(*options, name))
            return true;
    return false;
}

static bool is_used(const char *entry, const char *code, const char *const *options)
{
    if (g_str_has_prefix(entry, FUNCTION_PREFIX)) {
        entry += strlen(FUNCTION_PREFIX);
        g_autofree char *function = g_strndup(entry, strcspn(entry, "%="));
        return mentions(code, "", function);
    }
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    return is_set_by(options, name) || mentions(code, "$", name) || mentions(code, "${", name);
}

/* A function's body is code too, so the search starts again after each function that is found. */
static uint64_t sum_variables(const CommandSpec *command_spec, const char *const *options,
                              const char *const *command)
{
    g_autofree const char **entries = row_values(command_spec->environment);
    g_autofree char *line = g_strjoinv(" ", (GStrv)command);
    g_autoptr(GString) code = g_string_new(line);
    uint64_t sum = 0;
    for (size_t i = 0; entries[i];) {
        const char *entry = entries[i++];
        if (!entry[0] || !is_used(entry, code->str, options))
            continue;
        sum += fingerprint(wire_view_text(entry));
        entries[i - 1] = "";
        if (g_str_has_prefix(entry, FUNCTION_PREFIX)) {
            g_string_append_printf(code, " %s", entry);
            i = 0;
        }
    }
    return sum;
}

uint64_t settings_fingerprint(const CommandSpec *command_spec, const char *const *env_options,
                              const char *const *command)
{
    CommandSpec part = COMMAND_SPEC__INIT;
    part.ships = command_spec->ships;
    part.outputs = command_spec->outputs;
    part.n_outputs = command_spec->n_outputs;
    part.program = command_spec->program;
    part.required = command_spec->required;
    part.n_required = command_spec->n_required;
    g_autoptr(GBytes) packed = wire_pack(&part);
    return fingerprint(wire_view(packed)) + sum_variables(command_spec, env_options, command);
}
