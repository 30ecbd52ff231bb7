#include "common/config_file.h"

#include "common/machine_resources.h"

typedef struct {
    GKeyFile *file;
    const char *path;
    const char *group;
} section;

static char *absolute(const section *self, const char *typed)
{
    g_autofree char *folder = g_path_get_dirname(self->path);
    return g_str_has_prefix(typed, "~/") ? g_build_filename(g_get_home_dir(), typed + 2, NULL)
                                         : g_canonicalize_filename(typed, folder);
}

static GStrv split_list(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ";", 0);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (g_strstrip(*part)[0])
            g_strv_builder_add(list, *part);
    return g_strv_builder_end(list);
}

static bool fill(const section *self, const GOptionEntry *option, GError **error)
{
    g_autofree char *text =
        g_strstrip(g_key_file_get_value(self->file, self->group, option->long_name, NULL));
    void *variable = option->arg_data;
    if (option->arg == G_OPTION_ARG_NONE) {
        *(gboolean *)variable |= g_str_equal(text, "true");
        return g_str_equal(text, "true") || g_str_equal(text, "false") ||
               fail(error, "%s: %s is true or false, not \"%s\"", self->path, option->long_name,
                    text);
    }
    if (*(void **)variable)
        return true;
    if (option->arg == G_OPTION_ARG_STRING_ARRAY)
        *(GStrv *)variable = split_list(text);
    else
        *(char **)variable =
            option->arg == G_OPTION_ARG_FILENAME ? absolute(self, text) : g_steal_pointer(&text);
    return true;
}

static bool apply(const section *self, const GOptionEntry *options, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(self->file, self->group, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        const GOptionEntry *option = options;
        while (option->long_name && !g_str_equal(option->long_name, *key))
            option++;
        if (!option->long_name || g_str_equal(*key, "dir"))
            return fail(error, "%s: [%s] has no setting \"%s\"", self->path, self->group, *key);
        if (!fill(self, option, error))
            return false;
    }
    return true;
}

static bool check_groups(GKeyFile *file, const char *path, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++)
        if (!g_regex_match_simple("^(agent|deploy)( \\S+)?$", *group, 0, 0))
            return fail(error, "%s: a group is [agent], [agent HOST] or [deploy], not [%s]", path,
                        *group);
    return true;
}

bool config_apply(const char *command_name, const GOptionEntry *options, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_user_config_dir(), "shoal", "config", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_autofree char *host = machine_name();
    g_autofree char *own_group = g_strjoin(" ", command_name, host, NULL);
    return check_groups(file, path, error) &&
           apply(&(section){.file = file, .path = path, .group = own_group}, options, error) &&
           apply(&(section){.file = file, .path = path, .group = command_name}, options, error);
}
