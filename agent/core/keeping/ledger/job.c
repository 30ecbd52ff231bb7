#include "core/keeping/ledger/job.h"

#include "core/base/limits.h"
#include "core/base/wire.h"

static void grant_destroy(void *data)
{
    grant *self = data;
    spans_clear(&self->open);
    spans_clear(&self->started);
    g_free(self);
}

static void tally_destroy(void *data)
{
    Tally *self = data;
    g_free(self->unfit);
    g_free(self);
}

static void restore_grant(job *self, const GrantState *state)
{
    spans open = SPANS_OF(*state, open);
    grant *restored = job_open_grant(self, state->id, state->runner, state->boot, &open);
    restored->lease_ms = MIN(state->lease_ms, MAX_LEASE_MS);
    restored->started = SPANS_OF(*state, started);
}

static void add_tally(job *self, const Tally *tally)
{
    Tally *copy = g_new(Tally, 1);
    tally__init(copy);
    copy->runner = tally->runner;
    copy->succeeded = tally->succeeded;
    copy->failed = tally->failed;
    copy->unfit = g_strdup(tally->unfit);
    g_ptr_array_add(self->tallies, copy);
}

job *job_new(log_id log, const JobState *state)
{
    job *self = g_new(job, 1);
    *self = (job){.key = state->job,
                  .id = job_id_of(log, state->born),
                  .state = *state,
                  .waiting = SPANS_OF(*state, waiting),
                  .grants = g_ptr_array_new_with_free_func(grant_destroy),
                  .tallies = g_ptr_array_new_with_free_func(tally_destroy)};
    self->state.base = ((JobState)JOB_STATE__INIT).base;
    self->state.plan = wire_copy(state->plan);
    self->state.reason = g_strdup(state->reason);
    self->state.mishap = g_strdup(state->mishap);
    self->state.fit = wire_copy(state->fit ? state->fit : &(Fit)FIT__INIT);
    for (size_t i = 0; i < state->n_grants; i++)
        restore_grant(self, state->grants[i]);
    for (size_t i = 0; i < state->n_tallies; i++)
        add_tally(self, state->tallies[i]);
    return self;
}

void job_destroy(job *self)
{
    if (!self)
        return;
    wire_free(self->state.plan);
    wire_free(self->state.fit);
    g_free(self->state.reason);
    g_free(self->state.mishap);
    spans_clear(&self->waiting);
    g_ptr_array_unref(self->grants);
    g_ptr_array_unref(self->tallies);
    g_free(self);
}

GBytes *job_pack(const job *self)
{
    g_autoptr(GPtrArray) grants = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < self->grants->len; i++) {
        const grant *each = self->grants->pdata[i];
        GrantState saved = GRANT_STATE__INIT;
        saved.id = each->id;
        saved.runner = each->runner;
        saved.boot = each->boot;
        saved.lease_ms = each->lease_ms;
        SPANS_LEND(saved, open, each->open);
        SPANS_LEND(saved, started, each->started);
        g_ptr_array_add(grants, g_memdup2(&saved, sizeof saved));
    }
    JobState state = self->state;
    SPANS_LEND(state, waiting, self->waiting);
    state.grants = (GrantState **)grants->pdata;
    state.n_grants = grants->len;
    state.tallies = (Tally **)self->tallies->pdata;
    state.n_tallies = self->tallies->len;
    return wire_pack(&state);
}

bool job_exists(const job *self)
{
    return !self->state.removed && !self->state.unsealed &&
           self->state.rows == self->state.plan->total;
}

bool job_is_over(const job *self)
{
    return self->state.removed || (job_exists(self) && !self->waiting.tasks && !self->out);
}

bool job_has_succeeded(const job *self)
{
    return job_exists(self) && self->state.succeeded == self->state.plan->total;
}

bool job_ended_well(const job *self)
{
    const JobState *state = &self->state;
    return state->succeeded && !state->failed && !state->cancelled && !state->mishap[0];
}

bool job_may_start(const job *self)
{
    return !self->state.paused && (self->state.released || !self->state.plan->n_after);
}

uint32_t job_startable(const job *self)
{
    if (!self->state.sampling)
        return self->waiting.tasks;
    spans_auto sample = SPANS_OF(*self->state.plan, sample);
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->waiting.length; i++)
        count += spans_move(&sample, self->waiting.at[i], NULL);
    return count;
}

bool job_awaits_delivery(const job *self)
{
    return job_exists(self) && self->state.filed > self->state.fetched;
}

bool job_owes(const job *self, uint32_t task)
{
    for (guint i = 0; i < self->grants->len; i++)
        if (spans_find(&((grant *)self->grants->pdata[i])->open, task))
            return true;
    return spans_find(&self->waiting, task);
}

void job_drop_owed(const job *self, spans *tasks)
{
    for (uint32_t i = 0; i < self->waiting.length; i++)
        spans_move(tasks, self->waiting.at[i], NULL);
    for (guint i = 0; i < self->grants->len; i++) {
        const spans *open = &((grant *)self->grants->pdata[i])->open;
        for (uint32_t j = 0; j < open->length; j++)
            spans_move(tasks, open->at[j], NULL);
    }
}

uint32_t job_first_owed(const job *self)
{
    uint32_t first = self->waiting.length ? self->waiting.at[0].first : self->state.plan->total + 1;
    for (guint i = 0; i < self->grants->len; i++) {
        const spans *open = &((grant *)self->grants->pdata[i])->open;
        first = open->length ? MIN(first, open->at[0].first) : first;
    }
    return first;
}

uint32_t job_out_at(const job *self, agent_id runner)
{
    uint32_t count = 0;
    for (guint i = 0; i < self->grants->len; i++) {
        const grant *each = self->grants->pdata[i];
        count += each->runner == runner ? each->open.tasks : 0;
    }
    return count;
}

grant *job_grant(const job *self, uint64_t id)
{
    for (guint i = 0; i < self->grants->len; i++)
        if (((grant *)self->grants->pdata[i])->id == id)
            return self->grants->pdata[i];
    return NULL;
}

grant *job_open_grant(job *self, uint64_t id, agent_id runner, uint32_t boot, spans *tasks)
{
    grant *opened = g_new(grant, 1);
    *opened = (grant){id, self, runner, boot, FIRST_LEASE_MS, .open = *tasks};
    self->out += tasks->tasks;
    *tasks = (spans){0};
    g_ptr_array_add(self->grants, opened);
    return opened;
}

void job_close_grant(job *self, grant *closed)
{
    self->out -= closed->open.tasks;
    g_ptr_array_remove(self->grants, closed);
}

Tally *job_tally(const job *self, agent_id runner)
{
    for (guint i = 0; i < self->tallies->len; i++)
        if (((Tally *)self->tallies->pdata[i])->runner == runner)
            return self->tallies->pdata[i];
    return NULL;
}

Tally *job_ensure_tally(job *self, agent_id runner)
{
    Tally fresh = TALLY__INIT;
    fresh.runner = runner;
    if (!job_tally(self, runner))
        add_tally(self, &fresh);
    return job_tally(self, runner);
}

void job_requeue(job *self, span tasks)
{
    if (self->state.halt)
        self->state.cancelled += tasks.count;
    else
        spans_add(&self->waiting, tasks);
}

void job_requeue_all(job *self, const spans *tasks)
{
    for (uint32_t i = 0; i < tasks->length; i++)
        job_requeue(self, tasks->at[i]);
}

void job_halt(job *self, Halt how, const char *reason)
{
    self->state.halt = MAX(self->state.halt, how);
    self->state.paused = self->state.sampling = false;
    self->state.cancelled += self->waiting.tasks;
    spans_clear(&self->waiting);
    job_set_reason(self, reason);
}

void job_set_reason(job *self, const char *reason)
{
    g_free(self->state.reason);
    self->state.reason = g_strdup(reason);
}

void job_set_mishap(job *self, const char *mishap)
{
    g_free(self->state.mishap);
    self->state.mishap = g_strdup(mishap);
}
