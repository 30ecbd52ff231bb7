#include "cli/commands/commands.h"
#include "cli/explain/explanation.h"
#include "cli/terminal/terminal_hooks.h"
#include "common/state_paths.h"
#include "draw/text_format.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define PROSE_COLUMNS 80

static const AgentStatus *find(const Answer *agent_list, const char *name, GError **error)
{
    const AgentStatus *found = name ? NULL : agent_list->agents[0];
    for (size_t i = 0; name && i < agent_list->n_agents; i++)
        if (g_str_equal(agent_list->agents[i]->member->name, name) && !(found && found->with_load))
            found = agent_list->agents[i];
    if (found && found->with_load)
        return found;
    g_autofree char *shown = text_printable(name ? name : "", name ? strlen(name) : 0);
    if (found)
        error_set(error, "%s is %s, and only it knows its decisions; see 'shoal peers'", shown,
                  agent_condition(found));
    else
        error_set(error, "there is no agent called \"%s\"; see 'shoal peers'", shown);
    return NULL;
}

static void print_words(const Answer *inspected, const Answer *agent_list)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col ? MIN(window.ws_col, PROSE_COLUMNS) : PROSE_COLUMNS;
    g_autofree char *text = explanation_text(inspected, agent_list, width);
    puts(text);
}

static void print_json(const Answer *inspected)
{
    json_auto_t *value = explanation_json(inspected);
    json_dumpf(value, stdout, JSON_REAL_PRECISION(7));
    putchar('\n');
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {JSON_OPTION(&json), DIR_OPTION(&dir), {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 0, 1, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    wire_auto Answer *agent_list = agent ? client_list_agents(agent, true, error) : NULL;
    const AgentStatus *chosen = agent_list ? find(agent_list, names[0], error) : NULL;
    Inspect inspect = INSPECT__INIT;
    inspect.with_reasoning = true;
    wire_auto Answer *inspected =
        chosen ? client_ask(agent, (target){.agent = chosen->member->id, .log = 0}, &inspect,
                            USUAL_PATIENCE_US, error)
               : NULL;
    if (inspected && json)
        print_json(inspected);
    else if (inspected)
        print_words(inspected, agent_list);
    return 0;
}

const command explain_command = {
    .name = "explain",
    .operands = "[AGENT]",
    .summary = "Tell an agent's latest balancing decision in plain words",
    .details =
        "It gives the agent's load and thresholds, the fittest vectors of peers with their three "
        "terms,\n"
        "whom it asked, and what they answered. With no AGENT, it is this machine's.\n\n"
        "Examples:\n"
        "  shoal explain\n"
        "  shoal explain ada --json\n",
    .run = run,
};
