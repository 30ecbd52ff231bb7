#include "cli/commands/commands.h"
#include "common/base/pool_key.h"

static int run(const command *self, char **argv, GError **error)
{
    g_auto(GStrv) paths = command_parse(self, argv, (GOptionEntry[]){{0}}, 1, 1, error);
    if (paths)
        key_generate(paths[0], error);
    return 0;
}

const command keygen_command = {
    .name = "keygen",
    .operands = "FILE",
    .summary = "Make a key for a pool",
    .details = "Whoever has the key can run commands as you on every agent of the pool. An "
               "existing file is\n"
               "never replaced.\n\n"
               "Example:\n"
               "  shoal keygen pool.key && scp -p pool.key ada:\n",
    .run = run,
};
