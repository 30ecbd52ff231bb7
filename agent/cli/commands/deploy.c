#include "cli/commands/commands.h"
#include "cli/deploy/local_agent.h"
#include "cli/deploy/rollout.h"
#include "common/config_file.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"

#define USUAL_PORT 7700

typedef struct {
    char *hosts, *port, *slots_here, *from, *ssh, *dir;
    gboolean stop, remove, now;
    GStrv names;
    char **for_agents; /* what follows "--" */
} deploy_arguments;

static void deploy_arguments_clear(deploy_arguments *self)
{
    char *texts[] = {self->hosts, self->port, self->slots_here, self->from, self->ssh, self->dir};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(self->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(deploy_arguments, deploy_arguments_clear)

/* The agent's port and key are deploy's to choose. */
static bool check_options(const GPtrArray *hosts, GError **error)
{
    for (guint i = 0; i < hosts->len; i++)
        for (char **word = ((deploy_host *)hosts->pdata[i])->options; *word; word++)
            if (g_regex_match_simple("^--(listen|key|dir)(=|$)", *word, 0, 0))
                return fail(error, "deploy sets %s itself; see 'shoal deploy --help'", *word);
    return true;
}

static bool parse(deploy_arguments *self, const command *command, char **argv, GError **error)
{
    const GOptionEntry options[] = {
        {"hosts", 'f', 0, G_OPTION_ARG_FILENAME, &self->hosts,
         "Lines of a host, and any options for its agent", "FILE"},
        {"port", 0, 0, G_OPTION_ARG_STRING, &self->port, "The TCP port of every agent (7700)", "N"},
        {"slots-here", 0, 0, G_OPTION_ARG_STRING, &self->slots_here,
         "This machine's, when it first joins (0 on a laptop)", "N"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &self->from,
         "Bring this unpacked tarball or build (the running one)", "DIR"},
        {"ssh", 0, 0, G_OPTION_ARG_STRING, &self->ssh, "How to log in (ssh)", "COMMAND"},
        {"stop", 0, 0, G_OPTION_ARG_NONE, &self->stop, "Stop the agents, also for the next boot",
         NULL},
        {"remove", 0, 0, G_OPTION_ARG_NONE, &self->remove,
         "Stop them, and delete their program, key and jobs", NULL},
        {"now", 0, 0, G_OPTION_ARG_NONE, &self->now, "End running tasks; they run again", NULL},
        DIR_OPTION(&self->dir),
        {0}};
    size_t count = 0;
    while (argv[count] && !g_str_equal(argv[count], "--"))
        count++;
    g_autofree char **own = g_memdup2(argv, (count + 1) * sizeof *argv);
    own[count] = NULL;
    self->for_agents = argv + count + (argv[count] != NULL);
    self->names = command_parse(command, own, options, 0, G_MAXUINT, error);
    if (self->names && self->stop && self->remove)
        return fail(error, "choose one of --stop and --remove");
    return self->names && config_apply("deploy", options, error);
}

static void stop_agent(const char *root, GError **error)
{
    down_command.run(&down_command, (char *[]){"down", "--dir", (char *)root, NULL}, error);
}

static bool install(rollout_options settings, const deploy_arguments *given, const GPtrArray *hosts,
                    GError **error)
{
    g_auto(bundle) bundle = {0};
    if (!check_options(hosts, error) ||
        !parse_count("--port", given->port, 1, 65535, &settings.port, error) ||
        !bundle_make(&bundle, given->from, error))
        return false;
    g_autofree char *root = state_path(given->dir);
    g_autofree char *key =
        local_agent_open(root, settings.port, given->slots_here, stop_agent, error);
    settings.bundle = &bundle;
    settings.root = root;
    settings.key = key;
    return key && rollout_run(&settings, hosts);
}

static int run(const command *self, char **argv, GError **error)
{
    g_auto(deploy_arguments) given = {0};
    g_auto(GStrv) ssh = NULL;
    if (!parse(&given, self, argv, error))
        return 0;
    if (!g_shell_parse_argv(given.ssh ? given.ssh : "ssh", NULL, &ssh, NULL))
        return fail(error, "--ssh takes a command, not \"%s\"", given.ssh);
    g_autoptr(GPtrArray) hosts = hosts_list(given.names, given.hosts, given.for_agents, error);
    if (!hosts)
        return 0;
    rollout_options settings = {.ssh = ssh,
                                .now = given.now,
                                .ending = given.remove ? "remove"
                                          : given.stop ? "stop"
                                                       : NULL,
                                .port = USUAL_PORT};
    return !(settings.ending ? rollout_run(&settings, hosts)
                             : install(settings, &given, hosts, error));
}

const command deploy_command = {
    .name = "deploy",
    .operands = "[HOST...] [-- AGENT_OPTION...]",
    .summary = "Install, upgrade or remove agents on other machines, over ssh",
    .details = "It brings Shoal with its libraries and the pool's key, and needs no root on the "
               "hosts. Run\n"
               "again, it repairs what is broken, and restarts agents whose program or options "
               "have changed,\n"
               "one at a time, once their tasks finish. The exit status is 1 if any host fails.\n\n"
               "Examples:\n"
               "  shoal deploy ada babbage curie\n"
               "  shoal deploy -f lab.hosts -- --keep-for 30d\n"
               "  shoal deploy --remove curie\n",
    .run = run,
};
