#include "cli/commands/commands.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/local_pool.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"

#define MAX_LOCAL_AGENTS 256

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *agents = NULL;
    g_autofree char *slots = NULL;
    g_autofree char *policy = NULL;
    gboolean allow_faults = FALSE;
    const GOptionEntry options[] = {
        {"agents", 'n', 0, G_OPTION_ARG_STRING, &agents, "How many (as many as before, or 1)", "N"},
        {"slots", 0, 0, G_OPTION_ARG_STRING, &slots, "Tasks at once on each (a share of the cores)",
         "K"},
        {"policy", 0, 0, G_OPTION_ARG_STRING, &policy, "How they balance: adaptive or paper",
         "NAME"},
        {"allow-faults", 0, 0, G_OPTION_ARG_NONE, &allow_faults, "Let them obey 'shoal fault'",
         NULL},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) operands = command_parse(self, argv, options, 0, G_MAXUINT, error);
    g_autofree char *root = state_path(dir);
    uint32_t count = local_pool_size(root);
    if (!operands || !parse_count("-n", agents, 1, MAX_LOCAL_AGENTS, &count, error))
        return 0;

    if (operands[0] && operands[0][0] != '-')
        return fail(error, "unexpected argument \"%s\"; see 'shoal up --help'", operands[0]);
    g_autoptr(GPtrArray) passed = g_ptr_array_new_with_free_func(g_free);
    if (slots)
        g_ptr_array_add(passed, g_strconcat("--slots=", slots, NULL));
    if (policy)
        g_ptr_array_add(passed, g_strconcat("--policy=", policy, NULL));
    if (allow_faults)
        g_ptr_array_add(passed, g_strdup("--allow-faults"));
    for (char **word = operands; *word; word++)
        g_ptr_array_add(passed, g_strdup(*word));
    g_ptr_array_add(passed, NULL);
    int started =
        local_pool_start(root, count, (const char *const *)passed->pdata, &terminal_hooks, error);
    if (started == (int)count)
        say("%u agent%s up, with state in %s", count, count == 1 ? " is" : "s are", root);
    else if (started >= 0)
        say("%d started, and %d %s up already%s", started, (int)count - started,
            (int)count - started == 1 ? "was" : "were",
            started && passed->len > 1 ? " and keep their options" : "");
    return 0;
}

const command up_command = {
    .name = "up",
    .operands = "[-- AGENT_OPTION...]",
    .summary = "Start agents in the background, on loopback",
    .details = "They are called a0, a1 and so on. Commands talk to a0; --dir DIR/agents/a1 reaches "
               "the next.\n"
               "An agent that has run here before starts with the options that it had.\n\n"
               "Examples:\n"
               "  shoal up\n"
               "  shoal up -n 8 --slots 2\n"
               "  shoal up -- --key ~/pool.key --listen 0.0.0.0:7700 --join ada\n",
    .run = run,
};
