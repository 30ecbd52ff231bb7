/* The commands `away` and `back`. To come back is to be away for no time. */
#include "cli/commands/commands.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/client.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"

#define WITHOUT_END_US (MINUTE * 60 * 24 * 365 * 30)

static const Member *find(const Answer *agent_list, const char *name, GError **error)
{
    for (size_t i = 0; i < agent_list->n_agents; i++) {
        const Member *each = agent_list->agents[i]->member;
        if (!name || (each->health != HEALTH__DEAD && g_str_equal(each->name, name)))
            return each;
    }
    error_set(error, "no agent called \"%s\" is up; see 'shoal peers'", name);
    return NULL;
}

static void confirm(const AgentStatus *agent, const char *duration)
{
    const char *name = agent->member->name;
    uint32_t running = agent->load->running;
    if (!agent->member->away)
        say("%s takes tasks again", name);
    else
        say("%s starts no task %s%s", name, duration ? "for " : "until 'shoal back'",
            duration ? duration : "");
    if (agent->member->away && running)
        say("%u running task%s will finish; 'shoal down --now' there would end %s", running,
            running == 1 ? "" : "s", running == 1 ? "it" : "them");
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *name = NULL;
    const GOptionEntry options[] = {
        {"on", 0, 0, G_OPTION_ARG_STRING, &name, "Which agent (this machine's)", "NAME"},
        DIR_OPTION(&dir),
        {0}};
    bool leaves = self == &away_command;
    Away away = AWAY__INIT;
    away.for_us = leaves ? WITHOUT_END_US : 0;
    g_auto(GStrv) operands = command_parse(self, argv, options, 0, leaves, error);
    if (!operands || !parse_duration("away", operands[0], &away.for_us, error))
        return 0;
    g_autoptr(client) agent = client_open(dir, &terminal_hooks, error);
    wire_auto Answer *agent_list = agent ? client_list_agents(agent, false, error) : NULL;
    const Member *chosen = agent_list ? find(agent_list, name, error) : NULL;
    wire_auto Answer *answer = chosen ? client_ask(agent, (target){.agent = chosen->id, .log = 0},
                                                   &away, USUAL_PATIENCE_US, error)
                                      : NULL;
    if (answer)
        confirm(answer->agents[0], operands[0]);
    return 0;
}

const command away_command = {
    .name = "away",
    .operands = "[TIME]",
    .summary = "Have a machine start no tasks for a while",
    .details =
        "Running tasks finish. The agent stays up and keeps its copies of jobs, and what is "
        "submitted\n"
        "there runs elsewhere. It holds across restarts; with no TIME, until 'shoal back'.\n\n"
        "Examples:\n"
        "  shoal away 2h\n"
        "  shoal away --on ada 1d\n",
    .run = run,
};

const command back_command = {
    .name = "back",
    .operands = "",
    .summary = "Let a machine that is away take tasks again",
    .details = "Examples:\n"
               "  shoal back\n"
               "  shoal back --on ada\n",
    .run = run,
};
