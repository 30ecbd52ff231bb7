#include "sim/faults/checks/tasks.h"

#include <inttypes.h>

#define TASK "task %" PRIu64 ".%u "

/* For a cancel to reach a runner when nothing is wrong: at worst, with its next renewal. */
#define CALM_CANCEL_US (1200 * MS)

static void read_submit(facts *self, log_id log, const Submit *part)
{
    job_facts *job = &self->jobs[part->job];
    if (!job->plan) {
        *job = (job_facts){log, wire_copy(part->plan),
                           .tasks = g_new0(task_facts, part->plan->total + 1),
                           .born_us = world_now_us(self->journal->world)};
        self->journal->counts[COUNT_JOBS]++;
    }
    if (part->first == job->rows + 1)
        job->rows += part->count;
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
    job->removed |= order->action == ACTION__REMOVE;
}

static void read_record(void *owner, log_id log, const Record *record)
{
    if (record->body_case == RECORD__BODY_SUBMIT)
        read_submit(owner, log, record->submit);
    else if (record->body_case == RECORD__BODY_ORDER)
        read_order(owner, record->order);
}

facts *facts_new(journal *journal, bool calm)
{
    facts *self = g_new(facts, 1);
    *self = (facts){journal, history_new(journal, read_record, self), calm,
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

void facts_on_acknowledged(facts *self, job_key job, uint32_t rows)
{
    if (self->jobs[job].rows < rows)
        journal_breach(self->journal, 1, "job %" PRIu64 " was acknowledged and not committed", job);
}

static bool has_succeeded(const task_facts *task)
{
    return task->result && task->result->outcome == OUTCOME__EXITED && !task->result->status;
}

static const char *why_not_start(const facts *self, const job_facts *job, const task_facts *task)
{
    const job_facts *earlier = job->plan->n_after ? &self->jobs[job->plan->after[0]->job] : NULL;
    if (task->running)
        return "while an earlier attempt still ran";
    if (has_succeeded(task) || task->results > task->retries)
        return "after its result was recorded";
    if ((self->calm || job->plan->once) && task->starts > task->failures + task->retries)
        return self->calm ? "again, though nothing had gone wrong" : "again, despite --once";
    if (earlier && earlier->succeeded < earlier->plan->total)
        return "before the job that it comes after had succeeded";
    if (job->plan->max_running && job->running >= job->plan->max_running)
        return "beyond its job's limit";
    return NULL;
}

static void check_start(facts *self, const machine *at, const attempt_effect *start)
{
    job_facts *job = &self->jobs[start->job];
    task_facts *task = &job->tasks[start->task];
    g_autofree char *value = facts_value(start->job, start->task);
    g_autoptr(GBytes) row = g_bytes_new_static(value, strlen(value) + 1);
    journal_note(self->journal, at, "starts %s, attempt %u", value, start->attempt);
    const char *reason =
        g_bytes_equal(row, start->row) ? why_not_start(self, job, task) : "with another's values";
    if (reason)
        journal_breach(self->journal, 3, "task %s started %s", value, reason);
    task->starts++;
    task->running++;
    job->running++;
    self->journal->counts[COUNT_STARTS]++;
}

/* A runner that a cancel does not reach stops when its lease runs out. */
static int64_t cancel_limit_us(const facts *self, const job_facts *job)
{
    int64_t lease_us = MAX(FIRST_LEASE_MS * MS, (job->cancelled_us - job->born_us) / 10);
    return job->cancelled_us + (self->calm ? CALM_CANCEL_US : lease_us * 103 / 100);
}

void facts_on_ended(facts *self, const machine *at, const sim_attempt *attempt)
{
    job_facts *job = &self->jobs[attempt->job];
    journal_note(
        self->journal, at, "ends %" PRIu64 ".%u: %s %u", attempt->job, attempt->task,
        protobuf_c_enum_descriptor_get_value(&outcome__descriptor, (int)attempt->outcome)->name,
        attempt->status);
    job->running--;
    job->tasks[attempt->task].running--;
    job->tasks[attempt->task].failures += attempt->outcome == OUTCOME__EXITED && attempt->status;
    self->journal->counts[COUNT_LOST_ATTEMPTS] += attempt->outcome == OUTCOME__LOST;
    g_array_set_size(self->ended, MAX(self->ended->len, (guint)attempt->serial + 1));
    g_array_index(self->ended, sim_attempt, attempt->serial) = *attempt;
    if (job->cancelled_us && attempt->ends_us > cancel_limit_us(self, job))
        journal_breach(self->journal, 7, TASK "outlived its job's cancel", attempt->job,
                       attempt->task);
    if (self->calm && attempt->outcome == OUTCOME__LOST)
        journal_breach(self->journal, 3, TASK "was killed, though nothing had gone wrong",
                       attempt->job, attempt->task);
}

bool disk_has_output(const disk *disk, const void *result)
{
    return !((const Result *)result)->out->file_bytes ||
           disk_has_blob(disk, ((const Result *)result)->trace);
}

static bool is_genuine(const facts *self, job_key job, const Result *result)
{
    if (result->outcome == OUTCOME__LOST)
        return !self->calm;
    if (result->trace >= self->ended->len)
        return false;
    const sim_attempt *real = &g_array_index(self->ended, sim_attempt, result->trace);
    return real->job == job && real->task == result->task && real->outcome == result->outcome &&
           real->status == result->status;
}

static void check_new_result(facts *self, const store_effect *put, const task_facts *task,
                             const Result *result)
{
    journal *journal = self->journal;
    if (put->version > history_length(self->history, put->log))
        journal_breach(journal, 1, TASK "has a result that is not committed", put->job,
                       result->task);
    else if (!history_majority(self->history,
                               history_keepers(self->history, put->log, put->version),
                               disk_has_output, result))
        journal_breach(journal, 1, TASK "has a result whose output is on no majority", put->job,
                       result->task);
    if (has_succeeded(task) || task->results > task->retries)
        journal_breach(journal, 3, TASK "has a second result", put->job, result->task);
    if (!is_genuine(self, put->job, result))
        journal_breach(journal, 5, TASK "has a result that no attempt had", put->job, result->task);
    if (task->running)
        journal_breach(journal, 7, TASK "has a result, and still runs", put->job, result->task);
}

static void check_result(facts *self, const store_effect *put)
{
    job_facts *job = &self->jobs[put->job];
    task_facts *task = &job->tasks[put->key];
    if (put->version == task->version && !g_bytes_equal(put->body, task->packed))
        journal_breach(self->journal, 3, TASK "has different results at two keepers", put->job,
                       (uint32_t)put->key);
    if (put->version <= task->version)
        return;
    Result *result = wire_unpack_bytes(&result__descriptor, put->body);
    check_new_result(self, put, task, result);
    wire_free(task->result);
    g_bytes_unref(task->packed);
    task->result = result;
    task->packed = g_bytes_ref(put->body);
    task->version = put->version;
    task->results++;
    job->succeeded += has_succeeded(task);
    job->ever_failed |= !has_succeeded(task);
}

/* A keeper may be behind the facts, but never ahead. */
static void check_counts(facts *self, const replica *copy)
{
    const GPtrArray *jobs = ledger_jobs(copy->ledger);
    for (guint i = 0; i < jobs->len; i++) {
        const job *shown = jobs->pdata[i];
        const JobState *state = &shown->state;
        uint64_t sum = (uint64_t)shown->waiting.tasks + shown->out + state->succeeded +
                       state->failed + state->cancelled;
        if (state->succeeded > self->jobs[shown->key].succeeded)
            journal_breach(self->journal, 5, "job %" PRIu64 " shows more successes than it had",
                           shown->key);
        if (job_exists(shown) && sum != state->plan->total)
            journal_breach(self->journal, 5, "the counts of job %" PRIu64 " do not add up",
                           shown->key);
    }
}

void facts_on_step(facts *self, const machine *at, const event *event, effects caused)
{
    history_on_step(self->history, at, event, caused);
    for (const effect *each = caused.at; each != caused.at + caused.count; each++) {
        if (each->kind == EFFECT_START)
            check_start(self, at, &each->attempt);
        else if (effect_puts(each, SHELF__RESULT))
            check_result(self, &each->store);
    }
    const GPtrArray *replicas = logs_all(node_logs(at->node));
    for (guint i = 0; i < replicas->len; i++)
        check_counts(self, replicas->pdata[i]);
}
