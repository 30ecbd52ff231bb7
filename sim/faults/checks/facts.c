#include "sim/faults/checks/watch.h"

static void read_submit(facts *self, log_id log, const Submit *part)
{
    job_facts *job = &self->jobs[part->job];
    if (!job->plan) {
        *job = (job_facts){.log = log,
                           .plan = wire_copy(part->plan),
                           .tasks = g_new0(task_facts, part->plan->total + 1),
                           .born_us = world_now_us(self->journal->world)};
        self->journal->counts[COUNT_JOBS]++;
    }
    if (part->first == job->rows + 1)
        job->rows += part->count;
    job->sealed |= part->seals != 0;
}

static void read_retry(job_facts *job, const Order *order)
{
    spans_auto tasks = SPANS_OF(*order, tasks);
    for (uint32_t task = 1; task <= job->plan->total; task++)
        job->tasks[task].retries += spans_find(&tasks, task) != NULL;
    job->cancelled_us = 0;
}

static void read_abandon(facts *self, job_key key)
{
    const Plan *plan = self->jobs[key].plan;
    const job_facts *earlier = plan->n_after ? &self->jobs[plan->after[0]->job] : NULL;
    if (!earlier || (!earlier->ever_failed && !earlier->ever_cancelled))
        journal_breach(self->journal, 2, "job %" PRIu64 " was abandoned without cause", key);
    self->jobs[key].ever_failed = true;
}

static void read_order(facts *self, const Order *order)
{
    job_facts *job = &self->jobs[order->job];
    if (order->action == ACTION__RETRY)
        read_retry(job, order);
    else if (order->action == ACTION__ABANDON)
        read_abandon(self, order->job);
    else if (order->action == ACTION__CANCEL && !job->cancelled_us)
        job->cancelled_us = world_now_us(self->journal->world);
    job->ever_cancelled |= order->action == ACTION__CANCEL;
    job->resumed |= order->action == ACTION__RESUME;
    job->removed |= order->action == ACTION__REMOVE;
}

static void read_record(void *owner, log_id log, const Record *record)
{
    if (record->body_case == RECORD__BODY_SUBMIT)
        read_submit(owner, log, record->submit);
    else if (record->body_case == RECORD__BODY_ORDER)
        read_order(owner, record->order);
    else if (record->body_case == RECORD__BODY_EXPIRY)
        attempts_check_expiry(owner, log, record->expiry);
}

facts *facts_new(journal *journal, bool calm)
{
    facts *self = g_new(facts, 1);
    *self = (facts){.journal = journal,
                    .history = history_new(journal, read_record, self),
                    .calm = calm,
                    .ended = g_array_new(FALSE, TRUE, sizeof(sim_attempt))};
    return self;
}

void facts_destroy(facts *self)
{
    if (!self)
        return;
    for (job_facts *job = self->jobs; job <= &self->jobs[MAX_JOBS]; job++) {
        for (uint32_t task = 1; job->plan && task <= job->plan->total; task++) {
            g_bytes_unref(job->tasks[task].packed);
            wire_free(job->tasks[task].result);
        }
        g_free(job->tasks);
        wire_free(job->plan);
    }
    history_destroy(self->history);
    g_array_unref(self->ended);
    g_free(self);
}

char *facts_value(job_key job, uint32_t task)
{
    return g_strdup_printf("%" PRIu64 ".%u", job, task);
}

/* Jobs have some of them in common. */
parcel facts_input(job_key job, uint32_t task)
{
    uint64_t number = task ? (job * task) % 17 : 100 + job;
    return world_parcel(number, number % 5 * 2 * MIB + 1);
}

void facts_on_acknowledged(facts *self, job_key job, uint32_t rows)
{
    if (self->jobs[job].rows < rows)
        journal_breach(self->journal, 1, "job %" PRIu64 " was acknowledged and not committed", job);
}

void facts_on_step(facts *self, const machine *at, const event *event, effects caused)
{
    history_on_step(self->history, at, event, caused);
    for (const effect *each = caused.at; each != caused.at + caused.count; each++) {
        if (each->kind == EFFECT_START)
            attempts_check_start(self, at, &each->attempt);
        else if (effect_puts(each, SHELF__RESULT))
            results_check(self, &each->store);
    }
    const GPtrArray *replicas = logs_all(node_logs(at->node));
    for (guint i = 0; i < replicas->len; i++)
        results_check_counts(self, replicas->pdata[i]);
    for (job_key key = 1; key <= MAX_JOBS; key++)
        results_check_keepers(self, key);
}
