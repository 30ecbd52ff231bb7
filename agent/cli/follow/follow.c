#include "cli/follow/follow.h"

#include "cli/client/jobs.h"
#include "cli/files/delivery.h"
#include "cli/follow/joblog.h"

/* How often the bar and live output are brought up to date. */
#define REFRESH_MS 200

/* A watch of a job that is over returns at once. */
#define DELIVERY_POLL_US (20 * MS)

/* A sample leaves gaps, at which results in order would stop. */
static Watch first_watch(const following *self)
{
    bool prints = self->printer.to[0] || self->printer.to[1];
    Watch watch = WATCH__INIT;
    watch.sequence = !prints && !self->joblog ? SEQUENCE__NO_RESULTS
                     : !self->until_over      ? SEQUENCE__SO_FAR
                     : (self->keep_order && !self->until_sampled) || self->task ? SEQUENCE__BY_TASK
                                                                                : SEQUENCE__BY_TIME;
    watch.cursor = self->task ? self->task - 1 : 0;
    watch.last_task = self->task;
    watch.wait_ms = self->until_over ? REFRESH_MS : 0;
    watch.with_rows = self->printer.tag || self->joblog;
    watch.only_failed = self->only_failed;
    watch.brief = !prints;
    return watch;
}

static bool take_page(following *self, const Answer *page, const Recipe *recipe, GError **error)
{
    for (size_t i = 0; i < page->n_results; i++) {
        ProtobufCBinaryData row = page->n_rows ? page->rows[i] : (ProtobufCBinaryData){0};
        if (!printer_result(&self->printer, page->results[i], row, error))
            return false;
        if (self->joblog)
            joblog_write(self->joblog, recipe, page->results[i], row);
    }
    if (self->joblog)
        fflush(self->joblog);
    return true;
}

static bool peek_at(following *self, const JobStatus *job, uint32_t task, GError **error)
{
    for (size_t i = 0; i < job->n_shares; i++)
        for (size_t j = 0; j < job->shares[i]->n_running; j++)
            if (job->shares[i]->running[j] == task)
                return printer_peek(&self->printer, job->shares[i]->id, task, error);
    return true;
}

typedef struct {
    bool sought;
    delivery *here; /* NULL if the job's directory is elsewhere */
    bool waited;
} porter;

static void porter_clear(porter *self)
{
    delivery_destroy(self->here);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(porter, porter_clear)

/* Returns whether files are still awaited, as far as `job` shows. */
static bool carry(porter *self, client *agent, const JobStatus *job, GError **error)
{
    if (job->filed <= job->delivered)
        return false;
    if (!self->sought)
        self->here = delivery_resume(agent, job, job_status_awaits_delivery(job) ? error : NULL);
    self->sought = true;
    if (self->waited && job_status_is_over(job))
        g_usleep(DELIVERY_POLL_US);
    self->waited = job_status_is_over(job);
    if (self->here)
        delivery_advance(self->here, job, error);
    return self->here || job_status_awaits_delivery(job);
}

static bool has_arrived(const following *self, const JobStatus *job, const Watch *watch)
{
    return !self->until_over || job_status_is_over(job) || (self->until_sampled && job->sampled) ||
           (self->task && watch->cursor >= self->task);
}

JobStatus *follow(following *self, GError **error)
{
    client *agent = self->printer.agent;
    wire_auto Answer *described =
        self->joblog ? jobs_recipe(agent, self->printer.job, error) : NULL;
    if (self->joblog && !described)
        return NULL;
    Watch watch = first_watch(self);
    g_auto(porter) files = {0};
    while (!client_interrupted) {
        wire_auto Answer *page = jobs_watch(agent, self->printer.job, &watch,
                                            self->until_over ? NEVER : USUAL_PATIENCE_US, error);
        if (!page || !take_page(self, page, described ? described->recipe : NULL, error))
            return NULL;
        const JobStatus *job = page->jobs[0];
        bool live = self->live && watch.sequence == SEQUENCE__BY_TASK && !page->n_results;
        if ((live && !peek_at(self, job, (uint32_t)watch.cursor + 1, error)) ||
            !printer_flush(&self->printer, error))
            return NULL;
        bool owed = self->until_delivered && carry(&files, agent, job, error);
        if (*error)
            return NULL;
        if (self->printer.bar && !(files.here && job_status_is_over(job)))
            progress_show(self->printer.bar, job);
        if (!page->more && !owed && has_arrived(self, job, &watch))
            return wire_copy(job);
    }
    error_set(error, "interrupted");
    return NULL;
}
