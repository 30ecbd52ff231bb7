/* What a home measures for the balancer: how long its grants take to commit, and which tasks are
 * still running, since results alone would mislead. */
#include "core/keeping/home/home_internal.h"

#include "core/base/smoothing.h"

void timing_on_proposed(home *self)
{
    if (!self->grants_proposed++)
        self->proposed_us = self->context->now_us;
}

void timing_on_applied(home *self)
{
    context *core = self->context;
    if (self->proposed_us)
        core->commit_s = smooth_delay(core->commit_s, seconds_of(core->now_us - self->proposed_us));
    self->proposed_us = 0;
    self->grants_proposed -= self->grants_proposed > 0;
}

/* It is not known when a task that was taken ahead starts, so such grants are left out. */
void timing_update(const home *self, home_job *held)
{
    job_sizes_restart(&held->sizes, self->context->now_us);
    for (guint i = 0; i < held->leases->len; i++) {
        const home_lease *each = home_job_lease_at(held, i);
        if (each->timed_runner)
            job_sizes_add_running(&held->sizes, each->grant->open.tasks, each->granted_us,
                                  context_slowness(self->context, each->timed_runner));
    }
}

/* A job's grants are in the order of their making. */
void timing_compare(home *self, uint64_t kind)
{
    int64_t oldest_us = NEVER;
    FOR_EACH_VALUE (home_job, leased, self->leased)
        if (leased->job->state.spec->kind == kind)
            oldest_us = MIN(oldest_us, home_job_lease_at(leased, 0)->granted_us);
    runtime_model_compare(self->runtime_model, kind, oldest_us);
}
