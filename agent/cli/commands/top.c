#include "cli/commands/commands.h"
#include "cli/commands/exec_helper.h"

static int run(const command *self G_GNUC_UNUSED, char **argv, GError **error)
{
    return exec_helper("shoal-top", argv, error);
}

/* The options and the help are those of top/main.c. */
const command top_command = {
    .name = "top", .summary = "Watch the pool's agents, jobs and migrations, live", .run = run};
