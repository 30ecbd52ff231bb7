#include "cli/commands/commands.h"
#include "cli/follow/task_table.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/jobs.h"
#include "common/state_paths.h"

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    gboolean json = FALSE, csv = FALSE, only_failed = FALSE;
    const GOptionEntry options[] = {
        {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV, as it does anyway", NULL},
        JSON_OPTION(&json),
        {"failed", 0, 0, G_OPTION_ARG_NONE, &only_failed, "Only tasks that did not succeed", NULL},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, 1, error);
    if (names && json && csv)
        return fail(error, "choose one of --csv and --json");
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    uint32_t task = 0;
    wire_auto JobStatus *job = agent ? jobs_find_task(agent, names[0], &task, error) : NULL;
    if (job)
        task_table_print(agent, job->ref, json ? TABLE_JSON : TABLE_CSV, task, only_failed, error);
    return 0;
}

const command results_command = {
    .name = "results",
    .operands = "JOB",
    .summary = "Print a table of each task's values, status, agent, time and memory",
    .details = JOB_NAMING
    "In CSV, a value that a spreadsheet would take for a formula gets an apostrophe in front.\n\n"
    "Example:\n"
    "  shoal results last > results.csv\n",
    .run = run,
};
