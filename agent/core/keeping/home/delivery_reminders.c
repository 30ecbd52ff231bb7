/* Tells the submitters of jobs that files await them, until those are delivered. A submitter thus
 * keeps no list of its own, and may sleep or restart. */
#include "core/keeping/home/home_internal.h"

/* A `shoal` process that waits for the job delivers the files itself, and has mostly finished
 * before this first reminder. */
#define FIRST_REMINDER_US (100 * MS)
#define MOST_REMINDER_US MINUTE

typedef struct {
    job_key key;
    uint64_t last_file_index; /* the job's, when it was last looked at */
    int64_t due_us;
    int64_t gap_us;
    uint32_t boot; /* in which the submitter was last reminded; 0 if it was away */
} delivery_reminder;

void delivery_reminders_update(home *self, const job *job)
{
    delivery_reminder *known = id_table_find(self->delivery_reminders, job->key);
    if (!job_exists(job) || job->state.last_file_index <= job->state.delivered) {
        g_hash_table_remove(self->delivery_reminders, &job->key);
        return;
    }
    if (!known) {
        known = g_memdup2(&(delivery_reminder){.key = job->key, .due_us = NEVER}, sizeof *known);
        g_hash_table_add(self->delivery_reminders, known);
    }
    if (known->last_file_index == job->state.last_file_index)
        return;
    known->last_file_index = job->state.last_file_index;
    known->gap_us = FIRST_REMINDER_US;
    known->due_us = MIN(known->due_us, self->context->now_us + FIRST_REMINDER_US);
    self->delivery_reminders_us = MIN(self->delivery_reminders_us, known->due_us);
}

static void remind(home *self, delivery_reminder *owed)
{
    context *core = self->context;
    const job *job = job_table_find(self->job_table, owed->key);
    const member *submitter = members_find(core->members, job->state.spec->submitter);
    uint32_t boot = submitter && !member_is_dead(submitter) ? submitter->info->boot : 0;
    if (boot && boot != owed->boot && owed->gap_us > FIRST_REMINDER_US)
        *owed = (delivery_reminder){.key = owed->key,
                                    .last_file_index = owed->last_file_index,
                                    .gap_us = FIRST_REMINDER_US};
    owed->boot = boot;
    if (core->now_us < owed->due_us)
        return;
    owed->gap_us = MIN(owed->gap_us * 3 / 2, MOST_REMINDER_US);
    owed->due_us = boot ? core->now_us + owed->gap_us : NEVER;
    JobRef subject = JOB_REF__INIT;
    subject.log = self->log;
    subject.job = job->key;
    subject.id = (char *)job->id.text;
    DeliveryReminder message = DELIVERY_REMINDER__INIT;
    message.job = &subject;
    if (boot)
        context_send(core, submitter, &message);
}

void delivery_reminders_tick(home *self)
{
    uint64_t revision = members_revision(self->context->members);
    if (self->context->now_us >= self->delivery_reminders_us ||
        self->delivery_reminders_revision != revision) {
        self->delivery_reminders_us = NEVER;
        self->delivery_reminders_revision = revision;
        FOR_EACH_VALUE (delivery_reminder, owed, self->delivery_reminders) {
            remind(self, owed);
            self->delivery_reminders_us = MIN(self->delivery_reminders_us, owed->due_us);
        }
    }
    context_due(self->context, self->delivery_reminders_us);
}
