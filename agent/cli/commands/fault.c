#include "cli/commands/commands.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/client.h"
#include "common/option_values.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"

#define MAX_DELAY_US MINUTE

typedef struct {
    client *agent;
    const Answer *agent_list;
    Fault fault;
} injection;

/* The agents whose names are in the comma-separated `list`, or, unless `named`, those whose names
 * are not. A NULL list chooses all. */
static GPtrArray *choose(const Answer *agent_list, const char *list, bool named, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    GPtrArray *chosen = g_ptr_array_new();
    for (char **name = names; *name && !*error; name++) {
        size_t i = 0;
        while (i < agent_list->n_agents && !g_str_equal(agent_list->agents[i]->member->name, *name))
            i++;
        if (i == agent_list->n_agents)
            error_set(error, "the pool has no agent \"%s\"; see 'shoal peers'", *name);
    }
    for (size_t i = 0; i < agent_list->n_agents; i++) {
        Member *member = agent_list->agents[i]->member;
        if (!list || g_strv_contains((const char *const *)names, member->name) == named)
            g_ptr_array_add(chosen, member);
    }
    return chosen;
}

/* A NULL `to` means every address. An agent that is thought dead may only be cut off, so it is
 * tried too, but its silence is no error. */
static void inject(injection *self, const GPtrArray *from, const GPtrArray *to, GError **error)
{
    g_autofree char **addresses = g_new(char *, to ? to->len : 0);
    for (self->fault.n_to = 0; to && self->fault.n_to < to->len; self->fault.n_to++)
        addresses[self->fault.n_to] = ((Member *)to->pdata[self->fault.n_to])->address;
    self->fault.to = addresses;
    for (guint i = 0; i < from->len && !*error && (!to || to->len); i++) {
        const Member *each = from->pdata[i];
        g_autoptr(GError) refusal = NULL;
        wire_free(client_ask(self->agent, (target){.agent = each->id, .log = 0}, &self->fault, 0,
                             &refusal));
        if (refusal && each->health == HEALTH__ALIVE)
            g_propagate_error(error, g_steal_pointer(&refusal));
    }
}

static bool read_fault(char **words, Fault *fault, GError **error)
{
    const char *kind = words[0];
    double percent = 100;
    guint count = g_strv_length(words);
    if (count == 2 && g_str_equal(kind, "loss")) {
        words[1][strcspn(words[1], "%")] = '\0';
        if (!argument_number("loss", words[1],
                             (argument_limits){.low = 0, .high = 100, .whole = false}, &percent,
                             NULL))
            return fail(error, "a loss is a percentage from 0 to 100, not \"%s\"", words[1]);
    } else if (count == 2 && g_str_equal(kind, "delay")) {
        percent = 0;
        if (!parse_duration("delay", words[1], &fault->delay_us, error))
            return false;
    } else if (count == 1 && g_str_equal(kind, "heal")) {
        percent = 0;
    } else if (count != 2 || !g_str_equal(kind, "partition")) {
        return fail(error, "a fault is one of: partition NAMES, loss PERCENT, delay TIME, heal");
    }
    fault->loss = (float)(percent / 100);
    return fault->delay_us <= MAX_DELAY_US || fail(error, "the limit of a delay is one minute");
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *from_names = NULL;
    g_autofree char *to_names = NULL;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &from_names, "Only messages from these agents",
         "NAME,..."},
        {"to", 0, 0, G_OPTION_ARG_STRING, &to_names, "Only messages to these agents", "NAME,..."},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) words = command_parse(self, argv, options, 1, 2, error);
    Fault fault = FAULT__INIT;
    g_autoptr(client) agent =
        words && read_fault(words, &fault, error) ? client_open(dir, &terminal_hooks, error) : NULL;
    wire_auto Answer *agent_list = agent ? client_list_agents(agent, false, error) : NULL;
    if (!agent_list)
        return 0;
    bool partition = g_str_equal(words[0], "partition");
    if (partition && (from_names || to_names))
        return fail(error,
                    "a partition cuts both ways; for one way, use: loss 100 --from A --to B");
    g_autoptr(GPtrArray) from = choose(agent_list, partition ? words[1] : from_names, true, error);
    g_autoptr(GPtrArray) to = partition  ? choose(agent_list, words[1], false, error)
                              : to_names ? choose(agent_list, to_names, true, error)
                                         : NULL;
    injection each = {.agent = agent, .agent_list = agent_list, .fault = fault};
    inject(&each, from, to, error);
    if (partition)
        inject(&each, to, from, error);
    return 0;
}

const command fault_command = {
    .name = "fault",
    .operands = "partition NAME,... | loss PERCENT | delay TIME | heal",
    .summary = "Cut, slow or mend the links between agents, to test the pool",
    .details = "Only agents that were started with --allow-faults obey. A fault replaces the last "
               "one on the\n"
               "same links, and ends with 'heal' or when its agent restarts. A delay is a mean, so "
               "it also\n"
               "reorders messages.\n\n"
               "Examples:\n"
               "  shoal fault partition a0,a1\n"
               "  shoal fault loss 20 --from a2\n"
               "  shoal fault delay 50ms\n"
               "  shoal fault heal\n",
    .run = run,
};
