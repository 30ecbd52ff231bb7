#include "cli/commands/commands.h"
#include "cli/history/swf_export.h"
#include "cli/terminal/terminal_hooks.h"
#include "client/pool/jobs.h"
#include "common/parse_quantity.h"
#include "common/state_paths.h"

static GPtrArray *find_all(client *agent, char **names, GError **error)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(wire_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *names; names++) {
        wire_auto JobStatus *job = jobs_find(agent, *names, error);
        if (!job || !job_status_check_known(job, error))
            return NULL;
        if (g_hash_table_contains(seen, job->ref->id))
            continue;
        g_hash_table_add(seen, job->ref->id);
        g_ptr_array_add(jobs, g_steal_pointer(&job));
    }
    return g_steal_pointer(&jobs);
}

static void drop_older(GPtrArray *jobs, int64_t age_us)
{
    int64_t since_at_us = g_get_real_time() - age_us;
    for (guint i = jobs->len; i-- > 0;)
        if (((const JobStatus *)jobs->pdata[i])->spec->submitted_at_us < since_at_us)
            g_ptr_array_remove_index_fast(jobs, i);
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *output = NULL;
    g_autofree char *since = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write it there, not to stdout", "FILE"},
        {"since", 0, 0, G_OPTION_ARG_STRING, &since, "Only jobs submitted within this time",
         "TIME"},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 0, G_MAXUINT, error);
    int64_t age_us = 0;
    if (!names || !parse_duration("--since", since, &age_us, error))
        return EXIT_SHOAL_ERROR;
    g_autoptr(client) agent = client_open(dir, &terminal_hooks, error);
    if (!agent)
        return EXIT_SHOAL_ERROR;
    g_autoptr(GPtrArray) jobs =
        *names ? find_all(agent, names, error) : jobs_list(agent, "", UINT32_MAX, error);
    if (jobs && since)
        drop_older(jobs, age_us);
    if (jobs)
        swf_export_write(agent, jobs, output ? output : "-", error);
    return 0;
}

const command export_command = {
    .name = "export",
    .operands = "[JOB...]",
    .summary = "Write the pool's history as a trace, for the simulator to replay",
    .details = JOB_NAMING
    "With none, it takes all. The trace is in the Standard Workload Format, and has\n"
    "the agents' slots and speeds, but no command, value or output.\n\n"
    "Example, for what two more machines would do:\n"
    "  shoal export --since 30d -o pool.swf\n"
    "  shoal-sim what-if --trace pool.swf --add 2\n",
    .run = run,
};
