#include "cli/commands/exec_helper.h"

#include "common/state_paths.h"

#include <unistd.h>

bool exec_helper(const char *name, char **argv, GError **error)
{
    g_autofree char *path = helper_path(name);
    guint count = g_strv_length(argv);
    g_autofree char **words = g_new(char *, count + 2);
    words[0] = "shoal";
    memcpy(words + 1, argv, (count + 1) * sizeof *words);
    execv(path, words);
    return fail_errno(error, "cannot run %s", path);
}
