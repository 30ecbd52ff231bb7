#include "cli/commands/commands.h"
#include "cli/commands/exec_helper.h"

static int run(const command *self G_GNUC_UNUSED, char **argv, GError **error)
{
    return exec_helper("shoal-agent", argv, error);
}

/* The options and the help are those of daemon/main.c. */
const command agent_command = {
    .name = "agent", .summary = "Run an agent in the foreground", .run = run};
