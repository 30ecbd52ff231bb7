#include "cli/client/jobs.h"
#include "cli/commands/commands.h"
#include "cli/files/delivery.h"
#include "common/clock.h"
#include "common/paths.h"
#include "core/base/result.h"

#include <sys/prctl.h>
#include <sys/stat.h>

/* A courier then makes way for another job's. It is sent again if there is more. */
#define COURIER_IDLE_US (2 * SECOND)
#define COURIER_SHIFT_US (30 * SECOND)
#define COURIER_POLL_MS 100

static void act_as_courier(client *agent, const JobStatus *job, GError **error)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    g_autoptr(delivery) owed = delivery_resume(agent, job, error);
    int64_t shift_us = clock_now_us() + COURIER_SHIFT_US;
    Watch watch = WATCH__INIT;
    for (int64_t until_us = shift_us; owed && clock_now_us() < MIN(until_us, shift_us);
         watch.wait_ms = COURIER_POLL_MS) {
        wire_auto Answer *news = jobs_watch(agent, job->ref, &watch, USUAL_PATIENCE_US, error);
        const JobStatus *now = news ? news->jobs[0] : NULL;
        if (now && now->filed > now->delivered && delivery_advance(owed, now, error))
            until_us = clock_now_us() + COURIER_IDLE_US;
        if (!now || *error || job_status_is_over(now))
            return;
    }
}

static void note_success(void *succeeded, const Result *result,
                         ProtobufCBinaryData row G_GNUC_UNUSED)
{
    *(bool *)succeeded = result_is_success(result);
}

static bool check_succeeded(client *agent, const JobStatus *job, uint32_t task, GError **error)
{
    Watch watch = WATCH__INIT;
    watch.brief = true;
    watch.cursor = task - 1;
    watch.last_task = task;
    bool succeeded = false;
    return jobs_visit(agent, job->ref, watch, note_success, &succeeded, error) &&
           (succeeded ||
            fail(error,
                 "task %s.%u has not succeeded, and so has no files; see: shoal status %s.%u",
                 job->ref->id, task, job->ref->id, task));
}

static void fetch(client *agent, const JobStatus *job, uint32_t task, const char *directory,
                  GError **error)
{
    g_mkdir_with_parents(directory, ACCESSPERMS);
    g_autoptr(delivery) all = delivery_afresh(agent, job, directory, error);
    if (!all || !(task ? delivery_take_task(all, task, error) : delivery_advance(all, job, error)))
        return;
    uint64_t count = delivery_file_count(all);
    say("fetched %" G_GUINT64_FORMAT " file%s%s", count, count == 1 ? "" : "s",
        task || job_status_is_over(job) ? "" : "; the job is not over, so more may come");
    if (delivery_mishap(all))
        error_set(error, "%s", delivery_mishap(all));
    else if (!task)
        job_status_check_known(job, error);
    else if (!count)
        check_succeeded(agent, job, task, error);
}

static int run(const command *self, char **argv, GError **error)
{
    g_autofree char *dir = NULL;
    g_autofree char *to = NULL;
    gboolean courier = FALSE;
    const GOptionEntry options[] = {
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "Where to write them (here)", "FOLDER"},
        {"courier", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &courier, NULL, NULL},
        DIR_OPTION(&dir),
        {0}};
    g_auto(GStrv) names = command_parse(self, argv, options, 1, 1, error);
    g_autoptr(client) agent = names ? client_open(dir, error) : NULL;
    uint32_t task = 0;
    wire_auto JobStatus *job = agent ? jobs_find_task(agent, names[0], &task, error) : NULL;
    if (job && !job->plan->submitter)
        return fail(error, "job %s has no --in or --out, so its tasks wrote their files in place",
                    job->ref->id);
    if (job && courier)
        act_as_courier(agent, job, error);
    else if (job)
        fetch(agent, job, task, to ? to : ".", error);
    return 0;
}

const command fetch_command = {
    "fetch",
    "JOB[.N]",
    "Get the files that a job's tasks made, at any agent",
    JOB_NAMING "They come back by themselves to where the job was submitted. The pool keeps them "
               "too,\nuntil the job is removed.\n\n"
               "Examples:\n"
               "  shoal fetch sweep\n"
               "  shoal fetch sweep.7 --to seventh\n",
    .run = run,
};
