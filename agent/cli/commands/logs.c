#include "cli/commands/commands.h"
#include "cli/follow/output_printer.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/jobs.h"
#include "common/state_paths.h"

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    gboolean keep_order = FALSE, tag = FALSE, until_over = FALSE, only_err = FALSE,
             only_failed = FALSE;
    const GOptionEntry options[] = {
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &until_over, "Go on until the job is over", NULL},
        KEEP_ORDER_OPTION(&keep_order),
        TAG_OPTION(&tag),
        {"stderr", 0, 0, G_OPTION_ARG_NONE, &only_err, "Print only the tasks' stderr, on stdout",
         NULL},
        {"failed", 0, 0, G_OPTION_ARG_NONE, &only_failed, "Only tasks that did not succeed", NULL},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, 1, error);
    g_autoptr(client) agent = names ? client_open(dir, &terminal_hooks, error) : NULL;
    uint32_t task = 0;
    wire_auto JobStatus *job = agent ? jobs_find_task(agent, names[0], &task, error) : NULL;
    if (!job)
        return 0;
    printer shown = {.to = {only_err ? NULL : stdout, only_err ? stdout : stderr}, .tag = tag};
    following watcher = {.agent = agent,
                         .job = job->ref,
                         .until_over = until_over,
                         .keep_order = keep_order || job->spec->total == 1,
                         .only_failed = only_failed,
                         .live = !tag && !only_failed,
                         .task = task};
    wire_auto JobStatus *last = printer_follow(shown, watcher, error);
    if (last && job_status_check_known(last, error) && !task && !job_status_is_over(last))
        say("that is the output so far: %u of %u tasks are not over; -f follows them",
            last->waiting + last->running, last->spec->total);
    return 0;
}

const command logs_command = {
    .name = "logs",
    .operands = "JOB[.N]",
    .summary = "Print the output of a job, or of one task",
    .details =
        JOB_NAMING "The bytes are unchanged, and in the order of the inputs. With -f they come as "
                   "tasks end; with\n"
                   "-f for one task, or -fk, they come while the task runs.\n\n"
                   "Examples:\n"
                   "  shoal logs last > all.txt\n"
                   "  shoal logs -f last.7\n"
                   "  shoal logs --failed --stderr --tag last\n",
    .run = run,
};
