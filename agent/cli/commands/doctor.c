/* `shoal doctor` sends a Diagnose call to each agent that is up, and prints a row for each
 * check. */
#include "cli/commands/commands.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/client.h"
#include "common/dir_identity.h"
#include "common/files/folder_tree.h"
#include "common/state_paths.h"
#include "draw/table_writer.h"

#include <fcntl.h>

#define PATIENCE_US (2 * SECOND)
#define LOW_DISK_BYTES GIB

typedef struct {
    client *agent;
    const Answer *agent_list;
    Diagnose question;
    DirIdentity dir_identity; /* of the question's directory, on this machine */
    table *rows;
    bool sound;
} agent_checkup;

G_GNUC_PRINTF(5, 6)
static void note(agent_checkup *self, const Member *about, const char *check, bool passed,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_text(self->rows, about->name);
    table_text(self->rows, check);
    table_boolean(self->rows, passed);
    table_text(self->rows, detail);
    self->sound &= passed;
}

static void check_ports(agent_checkup *self, const Member *agent, const Findings *found)
{
    for (size_t i = 0; i < found->n_silent; i++) {
        const char *name = "";
        for (size_t j = 0; j < self->agent_list->n_agents; j++)
            if (g_str_equal(self->agent_list->agents[j]->member->address, found->silent[i]))
                name = self->agent_list->agents[j]->member->name;
        note(self, agent, "ports", false, "cannot dial %s at %s; open that TCP port there", name,
             found->silent[i]);
    }
    if (!found->n_silent)
        note(self, agent, "ports", true, "dials every agent that is up");
}

/* Like a warden, this makes a file for the agent to look for if the two directories' identities
 * cannot decide. */
static bool shares_directory(const agent_checkup *self, const Member *agent, const Findings *found)
{
    dir_identity_likeness likeness = dir_identity_compare(found->dir_identity, &self->dir_identity);
    if (likeness == DIR_IDENTITY_SAME || likeness == DIR_IDENTITY_DIFFERENT)
        return likeness == DIR_IDENTITY_SAME;
    const char *path = (const char *)self->question.directory.data;
    closed_auto int directory = open(path, O_PATH | O_CLOEXEC);
    g_autofree char *mark = dir_identity_mark(directory);
    if (!mark)
        return likeness == DIR_IDENTITY_PROBABLY_SAME;
    g_autofree char *marked = g_build_filename(path, mark, NULL);
    Diagnose question = DIAGNOSE__INIT;
    question.directory = wire_view_text(marked);
    wire_auto Answer *answer =
        client_ask(self->agent, (target){.agent = agent->id}, &question, PATIENCE_US, NULL);
    unlink(marked);
    return answer && answer->findings->dir_identity->inode;
}

static void check_directory(agent_checkup *self, const Member *agent, const Findings *found)
{
    const char *path = (const char *)self->question.directory.data;
    if (shares_directory(self, agent, found))
        note(self, agent, "directory", true, "shares %s", path);
    else if (found->dir_identity->inode)
        note(self, agent, "directory", false, "has another %s; --wd would vouch for it", path);
    else
        note(self, agent, "directory", false, "has no %s", path);
}

/* The agent's peers have its key, or they could not ask it. Peers with another key show among the
 * agent's troubles. */
static void check_mesh(agent_checkup *self, const Member *agent)
{
    g_autoptr(GError) error = NULL;
    wire_auto Answer *agent_list = client_ask(self->agent, (target){.agent = agent->id, .log = 0},
                                              &(ListAgents)LIST_AGENTS__INIT, PATIENCE_US, &error);
    if (!agent_list)
        note(self, agent, "mesh", false, "%s", error->message);
    else if (!agent_list->notes->n_troubles)
        note(self, agent, "mesh", true, "has the pool's key, and no peer refuses it");
    for (size_t i = 0; agent_list && i < agent_list->notes->n_troubles; i++)
        note(self, agent, "mesh", false, "%s", agent_list->notes->troubles[i]);
}

static void examine(agent_checkup *self, const Member *agent)
{
    g_autoptr(GError) error = NULL;
    wire_auto Answer *answer = client_ask(self->agent, (target){.agent = agent->id, .log = 0},
                                          &self->question, PATIENCE_US, &error);
    if (!answer) {
        note(self, agent, "up", false, "%s: a port is closed, or the directory hangs there",
             error->message);
        return;
    }
    const Findings *found = answer->findings;
    bool same = g_str_equal(found->version, SHOAL_VERSION);
    bool roomy = found->free_bytes >= LOW_DISK_BYTES;
    g_autofree char *room = g_format_size_full(found->free_bytes, G_FORMAT_SIZE_IEC_UNITS);
    check_mesh(self, agent);
    check_ports(self, agent, found);
    note(self, agent, "version", same, "%s%s", found->version,
         same ? "" : ", and this is " SHOAL_VERSION "; 'shoal deploy' upgrades it");
    note(self, agent, "disk", roomy, "%s free%s", room, roomy ? "" : "; see 'shoal rm --help'");
    if (agent->capacity->cpus)
        check_directory(self, agent, found);
}

static void examine_all(agent_checkup *self)
{
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();
    for (size_t i = 0; i < self->agent_list->n_agents; i++)
        if (self->agent_list->agents[i]->member->health != HEALTH__DEAD)
            g_ptr_array_add(addresses, self->agent_list->agents[i]->member->address);
    self->question.addresses = (char **)addresses->pdata;
    self->question.n_addresses = addresses->len;
    for (size_t i = 0; i < self->agent_list->n_agents; i++) {
        const Member *agent = self->agent_list->agents[i]->member;
        if (agent->health != HEALTH__DEAD)
            examine(self, agent);
        else if (!agent_list_has_replaced(self->agent_list, self->agent_list->agents[i]))
            note(self, agent, "up", agent->leaving, "%s, at %s",
                 agent->leaving ? "was stopped" : "is down or cut off", agent->address);
    }
}

static int visit_pool(const char *dir, const char *directory, bool json, GError **error)
{
    static const char *const keys[] = {"agent", "check", "ok", "detail", NULL};
    static const char *const headings[] = {"AGENT", "CHECK", "OK", "DETAIL", NULL};
    agent_checkup self = {.question = DIAGNOSE__INIT, .sound = true};
    self.question.directory = wire_view_text(directory);
    if (!dir_identity_of(directory, &self.dir_identity))
        return fail_errno(error, "cannot use the directory %s", directory);
    g_autoptr(client) agent = self.agent = client_open(dir, &terminal_hooks, error);
    wire_auto Answer *agent_list = agent ? client_list_agents(agent, false, error) : NULL;
    if (!(self.agent_list = agent_list))
        return 0;
    self.rows = table_new(stdout, json ? TABLE_JSON : TABLE_TEXT, json ? keys : headings);
    examine_all(&self);
    table_end(self.rows);
    return !self.sound;
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    gboolean json = FALSE, where = FALSE;
    const GOptionEntry options[] = {
        {"where", 0, 0, G_OPTION_ARG_NONE, &where, "Only print the state directory", NULL},
        JSON_OPTION(&json),
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) operands = command_parse(self, argv, options, 0, 1, error);
    if (!operands)
        return 0;
    g_autofree char *directory =
        where ? state_path(dir) : g_canonicalize_filename(operands[0] ? operands[0] : ".", NULL);
    if (!where)
        return visit_pool(dir, directory, json, error);
    puts(directory);
    return 0;
}

const command doctor_command = {
    .name = "doctor",
    .operands = "[DIRECTORY]",
    .summary = "Check keys, ports, versions, disks and a shared directory",
    .details = "Every agent dials every other, and says whether it has the very DIRECTORY that "
               "this machine\n"
               "has: by default, the working one. The exit status is 1 if any check fails.\n\n"
               "Examples:\n"
               "  shoal doctor\n"
               "  shoal doctor ~/project --json\n",
    .run = run,
};
