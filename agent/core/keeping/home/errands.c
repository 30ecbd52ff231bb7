/* Tells the submitters of jobs that files await them, until those are delivered. A submitter thus
 * keeps no list of its own, and may sleep or restart. */
#include "core/keeping/home/state.h"

/* A command that waits for the job delivers by itself, and has mostly finished by then. */
#define FIRST_NUDGE_US (100 * MS)
#define MOST_NUDGE_US MINUTE

typedef struct {
    job_key key;
    uint64_t filed; /* the job's, when it was last looked at */
    int64_t due_us;
    int64_t gap_us;
    uint32_t boot; /* in which the submitter was last nudged; 0 if it was away */
} errand;

void errands_update(home *self, const job *job)
{
    errand *known = id_table_find(self->errands, job->key);
    if (!job_exists(job) || job->state.filed <= job->state.delivered) {
        g_hash_table_remove(self->errands, &job->key);
        return;
    }
    if (!known) {
        known = g_memdup2(&(errand){.key = job->key, .due_us = NEVER}, sizeof *known);
        g_hash_table_add(self->errands, known);
    }
    if (known->filed == job->state.filed)
        return;
    known->filed = job->state.filed;
    known->gap_us = FIRST_NUDGE_US;
    known->due_us = MIN(known->due_us, self->context->now_us + FIRST_NUDGE_US);
    self->errands_us = MIN(self->errands_us, known->due_us);
}

static void nudge(home *self, errand *owed)
{
    context *core = self->context;
    const job *job = ledger_find(self->ledger, owed->key);
    const member *submitter = members_find(core->members, job->state.plan->submitter);
    uint32_t boot = submitter && !member_is_dead(submitter) ? submitter->info->boot : 0;
    if (boot && boot != owed->boot && owed->gap_us > FIRST_NUDGE_US)
        *owed = (errand){.key = owed->key, .filed = owed->filed, .gap_us = FIRST_NUDGE_US};
    owed->boot = boot;
    if (core->now_us < owed->due_us)
        return;
    owed->gap_us = MIN(owed->gap_us * 3 / 2, MOST_NUDGE_US);
    owed->due_us = boot ? core->now_us + owed->gap_us : NEVER;
    JobRef subject = JOB_REF__INIT;
    subject.log = self->log;
    subject.job = job->key;
    subject.id = (char *)job->id.text;
    Nudge message = NUDGE__INIT;
    message.job = &subject;
    if (boot)
        context_send(core, submitter, &message);
}

void errands_tick(home *self)
{
    uint64_t revision = members_revision(self->context->members);
    if (self->context->now_us >= self->errands_us || self->errands_revision != revision) {
        self->errands_us = NEVER;
        self->errands_revision = revision;
        FOR_EACH_VALUE (errand, owed, self->errands) {
            nudge(self, owed);
            self->errands_us = MIN(self->errands_us, owed->due_us);
        }
    }
    context_due(self->context, self->errands_us);
}
