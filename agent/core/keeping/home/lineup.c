#include "core/keeping/home/state.h"

static uint32_t count_available(const job *job)
{
    uint32_t startable = job_may_start(job) ? job->waiting.tasks : 0;
    uint32_t available = startable - MIN(startable, job->promised);
    uint32_t limit = job->state.plan->max_running;
    return limit ? MIN(available, limit - MIN(limit, job->out + job->promised)) : available;
}

static int fair_order(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const job *first = left;
    const job *second = right;
    if (first->state.plan->priority != second->state.plan->priority)
        return first->state.plan->priority > second->state.plan->priority ? -1 : 1;
    if (first->out + first->promised != second->out + second->promised)
        return first->out + first->promised < second->out + second->promised ? -1 : 1;
    if (first->due_us != second->due_us)
        return first->due_us < second->due_us ? -1 : 1;
    return (first->turn > second->turn) - (first->turn < second->turn);
}

void lineup_update(home *self, job *job)
{
    g_clear_pointer(&job->place, g_sequence_remove);
    self->waiting -= job->offered;
    job->offered = count_available(job);
    self->waiting += job->offered;
    double size = job->sizes.ended.samples ? pace_job_size(self->pace, job) : 0;
    job->due_us =
        job->since_us + microseconds_of(HANDICAP_TASKS * size * self->context->load.slowness);
    if (job->offered)
        job->place = g_sequence_insert_sorted(self->lineup, job, fair_order, NULL);
}

GSequence *home_lineup(const home *self)
{
    return self->lineup;
}

uint64_t home_waiting(const home *self)
{
    return self->waiting;
}
