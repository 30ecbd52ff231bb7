/* Jobs that would wait for ever unless the home stepped in: one that comes after others, one that
 * no agent is fit to run, and one whose submitter vanished part-way. */
#include "core/keeping/home/state.h"

#include "core/keeping/ledger/suitability.h"

#define POLL_US (200 * MS)
#define SUBMITTER_PATIENCE_US (5 * MINUTE)

typedef struct {
    job_key key;
    size_t met; /* how many of the jobs that it comes after have succeeded */
    bool ordered;
} watch;

static bool awaits_others(const job *job)
{
    return job_blocker_of(job) == BLOCKER_EARLIER_JOBS;
}

void vigil_update(home *self, job *job)
{
    if (job_is_over(job) || (job_exists(job) && !awaits_others(job) && !job_has_unfit(job))) {
        g_hash_table_remove(self->watched, &job->key);
        return;
    }
    watch *known = id_table_find(self->watched, job->key);
    if (!known) {
        known = g_new0(watch, 1);
        known->key = job->key;
        g_hash_table_add(self->watched, known);
        self->vigil_us = 0;
    }
    known->ordered = false;
}

static void order(home *self, watch *subject, Action action, const char *reason)
{
    Order record = ORDER__INIT;
    record.job = subject->key;
    record.action = action;
    record.reason = (char *)reason;
    home_propose(self, &record);
    subject->ordered = true;
}

static void inquire(home *self, JobRef *earlier)
{
    const member *its_home = members_home_of(self->context->members, earlier->log);
    Inquiry inquiry = INQUIRY__INIT;
    inquiry.job = earlier;
    if (its_home)
        context_send(self->context, its_home, &inquiry);
}

static void look_at(home *self, watch *subject)
{
    const job *job = ledger_find(self->ledger, subject->key);
    if (!job_exists(job)) {
        if (self->context->now_us >=
            home_find_job(self, job->key)->since_us + SUBMITTER_PATIENCE_US)
            order(self, subject, ACTION__REMOVE, "");
    } else if (awaits_others(job)) {
        inquire(self, job->state.plan->after[subject->met]);
    } else if (job_queued_count(job)) {
        g_autofree char *reason = job_why_hopeless(job, self->context->members);
        if (reason)
            order(self, subject, ACTION__ABANDON, reason);
    }
}

void vigil_tick(home *self)
{
    if (!g_hash_table_size(self->watched) || !context_due(self->context, self->vigil_us))
        return;
    FOR_EACH_VALUE (watch, subject, self->watched)
        if (!subject->ordered)
            look_at(self, subject);
    self->vigil_us = self->context->now_us + POLL_US;
    context_due(self->context, self->vigil_us);
}

typedef struct {
    const member *asker;
    job_key job;
} question;

static bool is_settled(const job *job)
{
    return !job || (job_is_over(job) && !job_awaits_delivery(job));
}

static void pronounce(home *self, void *data, bool sure)
{
    const question *asked = data;
    const job *job = ledger_find(self->ledger, asked->job);
    JobRef subject = JOB_REF__INIT;
    subject.log = self->log;
    subject.job = asked->job;
    Verdict verdict = VERDICT__INIT;
    verdict.job = &subject;
    verdict.succeeded =
        job ? job_ended_well(job) : ledger_epitaph(self->ledger, asked->job) == ENDED_WELL;
    if (sure && is_settled(job))
        context_send(self->context, asked->asker, &verdict);
}

/* A home that has been deposed unawares may never have heard of the job. */
void home_on_inquiry(home *self, const member *from, const Inquiry *inquiry)
{
    question asked = {.asker = from, .job = inquiry->job->job};
    if (is_settled(ledger_find(self->ledger, asked.job)))
        home_answer_when_sure(self, pronounce, g_memdup2(&asked, sizeof asked));
}

static void hear_verdict(home *self, watch *subject, const Plan *plan, const Verdict *verdict)
{
    if (!verdict->succeeded) {
        g_autofree char *reason = g_strdup_printf("it comes after job %s, which did not succeed",
                                                  plan->after[subject->met]->id);
        order(self, subject, ACTION__ABANDON, reason);
    } else if (subject->met + 1 == plan->n_after) {
        order(self, subject, ACTION__RELEASE, "");
    } else {
        inquire(self, plan->after[++subject->met]);
    }
}

void home_on_verdict(home *self, const Verdict *verdict)
{
    FOR_EACH_VALUE (watch, subject, self->watched) {
        const job *job = ledger_find(self->ledger, subject->key);
        if (!subject->ordered && job_exists(job) && awaits_others(job) &&
            job->state.plan->after[subject->met]->job == verdict->job->job)
            hear_verdict(self, subject, job->state.plan, verdict);
    }
}
