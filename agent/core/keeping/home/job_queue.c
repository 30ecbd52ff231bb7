/* Keeps the jobs that have tasks to offer in fair order; see home_job_queue. */
#include "core/base/job_order.h"
#include "core/keeping/home/home_internal.h"

/* The tasks that are granted, or soon will be. */
static uint32_t count_out(const home_job *held)
{
    return held->job->out + held->promised;
}

static uint32_t count_available(const home_job *held)
{
    uint32_t startable = job_may_start(held->job) ? held->job->waiting.tasks : 0;
    uint32_t available = startable - MIN(startable, held->promised);
    uint32_t limit = held->job->state.spec->max_running;
    return limit ? MIN(available, limit - MIN(limit, count_out(held))) : available;
}

static job_rank rank_of(const home_job *held)
{
    return (job_rank){.priority = held->job->state.spec->priority,
                      .tasks_out = count_out(held),
                      .due_us = held->due_us};
}

static int fair_order(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const home_job *first = left;
    const home_job *second = right;
    int order = job_rank_compare(rank_of(first), rank_of(second));
    return order ? order : (first->turn > second->turn) - (first->turn < second->turn);
}

void job_queue_update(home *self, home_job *held)
{
    g_clear_pointer(&held->place, g_sequence_remove);
    self->waiting -= held->offered;
    held->offered = count_available(held);
    self->waiting += held->offered;
    double size = held->sizes.ended.samples > 0
                      ? runtime_model_job_size(self->runtime_model, held->job, &held->sizes)
                      : 0;
    held->due_us =
        held->since_us + microseconds_of(HANDICAP_TASKS * size * self->context->load.slowness);
    if (held->offered)
        held->place = g_sequence_insert_sorted(self->job_queue, held, fair_order, NULL);
}

GSequence *home_job_queue(const home *self)
{
    return self->job_queue;
}

uint64_t home_waiting(const home *self)
{
    return self->waiting;
}
