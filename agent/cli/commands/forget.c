#include "cli/commands/commands.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/client.h"
#include "common/state_paths.h"

/* Forgets each dead agent that has had the name, since an agent that is wiped comes back with
 * another id. */
static bool forget(client *agent, const Answer *agent_list, const char *name, GError **error)
{
    bool is_up = false;
    bool forgotten = false;
    for (size_t i = 0; i < agent_list->n_agents && !*error; i++) {
        const Member *each = agent_list->agents[i]->member;
        if (!g_str_equal(each->name, name))
            continue;
        is_up |= each->health != HEALTH__DEAD;
        if (each->health != HEALTH__DEAD)
            continue;
        Forget call = FORGET__INIT;
        call.agent = each->id;
        wire_auto Answer *done = client_ask(agent, (target){0}, &call, USUAL_PATIENCE_US, error);
        forgotten = done;
    }
    if (!forgotten && !*error)
        error_set(error,
                  is_up ? "%s is not down; see 'shoal peers'"
                        : "no agent is called \"%s\"; see 'shoal peers'",
                  name);
    return !*error;
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    const GOptionEntry options[] = {DIR_OPTION(&dir), {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, G_MAXUINT, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    wire_auto Answer *agent_list = agent ? client_list_agents(agent, false, error) : NULL;
    for (char **name = names; agent_list && *name && forget(agent, agent_list, *name, error);
         name++)
        say("%s is forgotten, until it is next up", *name);
    return 0;
}

const command forget_command = {
    .name = "forget",
    .operands = "NAME...",
    .summary = "Stop counting on agents that are gone for good",
    .details =
        "Jobs are then listed, and found by name, without those that only these agents had.\n"
        "Nothing is deleted, and an agent that comes back counts again. A job that waits for them\n"
        "as its keepers also needs 'shoal adopt'.\n\n"
        "Example:\n"
        "  shoal forget ada babbage\n",
    .run = run,
};
