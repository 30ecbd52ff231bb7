#include "cli/commands/commands.h"
#include "common/paths.h"

#include <unistd.h>

static int run(const command *self G_GNUC_UNUSED, char **argv, GError **error)
{
    g_autofree char *path = helper_path("shoal-agent");
    guint count = g_strv_length(argv);
    g_autofree char **words = g_new(char *, count + 2);
    words[0] = "shoal";
    memcpy(words + 1, argv, (count + 1) * sizeof *words);
    execv(path, words);
    return fail_errno(error, "cannot run %s", path);
}

/* The options and the help are those of daemon/main.c. */
const command agent_command = {"agent", .summary = "Run an agent in the foreground", .run = run};
