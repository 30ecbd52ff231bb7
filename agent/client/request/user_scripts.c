#include "client/request/user_scripts.h"

#include <stdbool.h>

#define MOST_SCRIPTS 8

#define WORD_ENDS " \t\n;|&()<\"'`="

/* Files with other extensions may be what the tasks write. */
static bool has_script_extension(const char *path)
{
    static const char *const extensions[] = {
        ".py",  ".R",   ".r",   ".Rmd", ".sh",  ".bash", ".pl",  ".jl",   ".m",   ".rb",   ".js",
        ".lua", ".tcl", ".awk", ".do",  ".jar", ".nf",   ".smk", ".yaml", ".yml", ".toml", NULL};
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(extensions, dot);
}

static bool is_interpreter(const char *word)
{
    static const char *const names[] = {"python",  "python3", "bash",   "sh", "perl",
                                        "Rscript", "julia",   "source", ".",  NULL};
    return g_strv_contains(names, strrchr(word, '/') ? strrchr(word, '/') + 1 : word);
}

/* The system's programs differ from one machine to the next, and no user edits them. */
static bool belongs_to_system(const char *path)
{
    return g_str_has_prefix(path, "/usr/") || g_str_has_prefix(path, "/bin/") ||
           g_str_has_prefix(path, "/sbin/");
}

static bool is_script(const char *word, const char *before, const char *directory)
{
    bool may_be_run = strchr(word, '/');
    if (!may_be_run && !has_script_extension(word) && !is_interpreter(before))
        return false;
    if (g_str_has_suffix(before, ">") || g_str_equal(before, "-o") ||
        g_str_has_prefix(before, "--out"))
        return false;
    g_autofree char *path = g_canonicalize_filename(word, directory);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           (has_script_extension(word) || is_interpreter(before) ||
            g_file_test(path, G_FILE_TEST_IS_EXECUTABLE));
}

static void add(GPtrArray *scripts, const char *path)
{
    if (scripts->len < MOST_SCRIPTS && !belongs_to_system(path) &&
        !g_ptr_array_find_with_equal_func(scripts, path, g_str_equal, NULL))
        g_ptr_array_add(scripts, g_strdup(path));
}

GStrv scripts_named_by(const char *const *command, const char *program, const char *directory)
{
    GPtrArray *scripts = g_ptr_array_new();
    if (program)
        add(scripts, program);
    g_autofree char *line = g_strjoinv(" ", (GStrv)command);
    g_auto(GStrv) words = g_strsplit_set(line, WORD_ENDS, 0);
    const char *before = "";
    for (char **word = words; *word; word++) {
        if (is_script(*word, before, directory))
            add(scripts, *word);
        before = **word ? *word : before;
    }
    g_ptr_array_add(scripts, NULL);
    return (GStrv)g_ptr_array_free(scripts, FALSE);
}
