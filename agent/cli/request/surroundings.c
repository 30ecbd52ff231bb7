#include "cli/request/surroundings.h"

#include "common/paths.h"
#include "common/place.h"
#include "core/base/wire.h"

#include <sys/stat.h>
#include <unistd.h>

static bool matches_any(const char *const *patterns, const char *entry)
{
    for (; *patterns; patterns++)
        if (g_str_has_prefix(entry, *patterns))
            return true;
    return false;
}

/* The runner sets these. */
static bool is_reserved(const char *entry)
{
    static const char *const patterns[] = {
        "CUDA_VISIBLE_DEVICES=", "SHOAL_AGENT=", "SHOAL_JOB=", "SHOAL_TASK=", "SHOAL_ATTEMPT=",
        "SHOAL_RUNNER=",         "SHOAL_VALUE_", "PWD=",       NULL};
    return matches_any(patterns, entry);
}

static bool belongs_to_login(const char *entry)
{
    static const char *const patterns[] = {
        "HOME=", "HOSTNAME=", "TMPDIR=", "DISPLAY=", "KRB5CCNAME=", "SSH_", "XDG_", "SLURM_", NULL};
    return matches_any(patterns, entry);
}

static bool add_variable(GStrv *environment, const char *option, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(option[0] ? option : "=", "=", 2);
    g_autofree char *entry = g_strconcat(parts[0], "=", NULL);
    g_autofree char *function = g_strconcat("BASH_FUNC_", parts[0], "%%", NULL);
    const char *value = parts[1] ? parts[1] : g_getenv(parts[0]);
    if (!parts[0][0] || is_reserved(entry))
        return fail(error, "--env cannot set \"%s\"%s", parts[0],
                    entry[0] == 'C' ? "; use --gpus" : "");
    if (!value && !g_getenv(function))
        return fail(error, "--env %s: no such variable is exported; write --env %s=VALUE", option,
                    option);
    if (value)
        *environment = g_environ_setenv(*environment, parts[0], value, TRUE);
    return true;
}

/* No later option sets the variable of the first to another value. */
static bool check_set_once(char **options, GError **error)
{
    size_t length = strcspn(options[0], "=");
    for (char **later = options + 1; *later; later++)
        if (strcspn(*later, "=") == length && strncmp(*later, options[0], length) == 0 &&
            !g_str_equal(*later, options[0]))
            return fail(error, "--env sets %.*s twice; keep one", (int)length, options[0]);
    return true;
}

static GStrv capture_environment(char **options, GError **error)
{
    g_auto(GStrv) own = g_get_environ();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **entry = own; *entry; entry++)
        if (!is_reserved(*entry) && !belongs_to_login(*entry))
            g_strv_builder_add(builder, *entry);
    g_auto(GStrv) environment = g_strv_builder_end(builder);
    for (; options && *options; options++)
        if (!check_set_once(options, error) || !add_variable(&environment, *options, error))
            return NULL;
    return g_steal_pointer(&environment);
}

/* NULL unless the submitter's PATH finds it. The runner finds the rest from the directory. */
static char *find_program(const char *name, GStrv environment, const char *directory)
{
    return name && !strchr(name, '/')
               ? program_find(name, g_environ_getenv(environment, "PATH"), directory)
               : NULL;
}

static GArray *list_required(GStrv environment, const char *script_program)
{
    GArray *required = g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData));
    const char *paths[] = {g_environ_getenv(environment, "CONDA_PREFIX"),
                           g_environ_getenv(environment, "VIRTUAL_ENV"), script_program};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (paths[i] && paths[i][0] == '/' && g_file_test(paths[i], G_FILE_TEST_EXISTS)) {
            ProtobufCBinaryData path = wire_view_text(paths[i]);
            g_array_append_val(required, path);
        }
    }
    return required;
}

static char *choose_directory(const char *option, Place *place, GError **error)
{
    place__init(place);
    g_autofree char *here = getcwd(NULL, 0); /* GLib would answer "/" for one that is deleted */
    if (g_strcmp0(option, "...") == 0)
        error_set(error,
                  "--wd takes a directory that every agent has; GNU parallel's \"...\" is not one");
    else if (option ? !here && option[0] != '/' : !here || !place_of(".", place))
        error_set_errno(error, "cannot use the working directory");
    else
        return option ? g_canonicalize_filename(option, NULL) : g_get_current_dir();
    return NULL;
}

Recipe *surroundings_add(Recipe recipe, const job_options *options, const template *command,
                         GError **error)
{
    Place place;
    g_autofree char *directory = choose_directory(options->wd, &place, error);
    g_auto(GStrv) environment = directory ? capture_environment(options->env, error) : NULL;
    if (!environment)
        return NULL;
    g_autoptr(GString) packed = g_string_new(NULL);
    for (char **entry = environment; *entry; entry++)
        g_string_append_len(packed, *entry, (gssize)strlen(*entry) + 1);

    const Word *first = recipe.words[0];
    g_autofree char *name =
        first->n_pieces == 1 && !command->is_script ? wire_text(first->pieces[0]->text) : NULL;
    g_autofree char *program = find_program(name, environment, directory);
    g_autofree char *script_program = find_program(command->first_word, environment, directory);
    g_autoptr(GArray) required = list_required(environment, script_program);

    recipe.environment = (ProtobufCBinaryData){packed->len, (uint8_t *)packed->str};
    recipe.directory = wire_view_text(directory);
    recipe.place = &place;
    recipe.program = wire_view_text(program ? program : "");
    recipe.required = (ProtobufCBinaryData *)(void *)required->data;
    recipe.n_required = required->len;
    umask(recipe.umask = umask(0));
    return wire_copy(&recipe);
}
