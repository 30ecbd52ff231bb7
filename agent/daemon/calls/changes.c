/* Calls that write to a log. */
#include "common/place.h"
#include "core/base/result.h"
#include "core/keeping/suitability.h"
#include "core/keeping/voters.h"
#include "daemon/calls/describe.h"
#include "daemon/calls/pending.h"
#include "daemon/store/erasure.h"
#include "daemon/store/item_reader.h"

/* By then a starting agent has heard of its pool. */
#define SETTLED_US SECOND

#define RETRY_BATCH 10000

#define MAKE_ROOM "remove old jobs with 'shoal rm JOB' or 'shoal rm --older-than 7d'"

/* Refuses the call, unless the disk has room for new work. */
static bool has_room(pending *self)
{
    const call_parts *host = self->host;
    uint64_t free_bytes = 0;
    uint64_t reserve_bytes = place_reserve_bytes(host->options->directory, &free_bytes);
    uint64_t used_bytes = store_size_bytes(host->store) + blobs_size_bytes(host->blobs);
    if (free_bytes > reserve_bytes && used_bytes < host->options->max_disk_bytes)
        return true;
    g_autofree char *size = g_format_size_full(free_bytes > reserve_bytes ? used_bytes : free_bytes,
                                               G_FORMAT_SIZE_IEC_UNITS);
    if (free_bytes > reserve_bytes)
        pending_refuse(self, "%s keeps %s, which reaches its --max-disk; " MAKE_ROOM,
                       host->identity->name, size);
    else
        pending_refuse(self,
                       "the disk of %s is full (%s free in %s); free some space, or " MAKE_ROOM,
                       host->identity->name, size, host->options->directory);
    return false;
}

/* Refuses the call, unless some agent, up or not, could run the plan's tasks. */
static bool is_possible(pending *self, const Plan *plan)
{
    const members *all = node_members(self->host->node);
    const member *example = members_self(all);
    for (uint32_t i = 0; i < members_count(all); i++) {
        const member *each = members_at(all, i);
        if (!plan_refusal(plan, each))
            return true;
        example = member_slots(each) > member_slots(example) ? each : example;
    }
    bool unsure =
        clock_now_us() < self->host->started_us + SETTLED_US && self->host->options->seeds[0];
    (unsure ? pending_defer : pending_refuse)(
        self, "no agent can run such a task: %s, for one, %s; see 'shoal peers'",
        example->info->name, plan_refusal(plan, example));
    return false;
}

/* The same one each time, so that a guest's jobs share a log. */
static const member *choose_deputy(const call_parts *host)
{
    const members *all = node_members(host->node);
    const member *best = NULL;
    for (uint32_t i = 1; i < members_count(all); i++) {
        const member *each = members_at(all, i);
        if (member_is_working(each) &&
            (!best || (each->id ^ host->identity->id) < (best->id ^ host->identity->id)))
            best = each;
    }
    return best;
}

void serve_open(pending *self)
{
    const call_parts *host = self->host;
    if (member_is_working(members_self(node_members(host->node)))) {
        store_probe(host->store); /* a job that has reached the core cannot be refused for sure */
        if (is_possible(self, self->call->open->plan) && has_room(self))
            pending_step(self, (event){.kind = EVENT_OPEN});
        return;
    }
    const member *deputy = self->reply_address ? NULL : choose_deputy(host);
    if (deputy)
        pending_forward(self, deputy);
    else
        pending_defer(
            self, "%s %s, and knows no working agent to pass the job to; see 'shoal peers'",
            host->identity->name, self->calls->leave_us ? "is going down" : "has no slots");
}

static void record(pending *self, const void *body)
{
    Record wrapped = RECORD__INIT;
    wire_set_body(&wrapped, body);
    pending_step(self, (event){EVENT_RECORD, .log = self->call->log, .record = &wrapped});
}

void serve_submit(pending *self, const replica *copy)
{
    /* A repeated part is not refused: the first may have been committed. */
    const job *known = ledger_find(copy->ledger, self->call->submit->job);
    Submit part = *self->call->submit;
    g_autoptr(GBytes) recipe = erasure_pad_recipe(part.recipe);
    part.recipe = wire_view(recipe);
    if ((known && (known->state.rows >= part.first || !part.count)) || has_room(self))
        record(self, &part);
}

/* The tasks in one batch that have not succeeded. Their attempts count on from where they stood. */
static spans find_retries(pending *self, const job *job, GError **error)
{
    const Plan *plan = job->state.plan;
    uint32_t next = (uint32_t)MIN(self->call->control->cursor, plan->total) + 1;
    g_auto(item_reader) reader =
        item_reader_from(self->host->store, SHELF__RESULT, self->call->log, job->key, next);
    spans tasks = {0};
    int seen = 0;
    for (Item item; seen < RETRY_BATCH && item_reader_next(&reader, &item, error); seen++) {
        wire_auto Result *result = wire_unpack(&result__descriptor, item.body.data, item.body.len);
        uint32_t attempts = MAX(plan->attempts, 1);
        spans_add(&tasks, (span){.first = next, .count = (uint32_t)item.key - next});
        if (result && !result_is_success(result))
            spans_add(&tasks, (span){result->task, 1,
                                     (result->attempt + attempts - 1) / attempts * attempts, 0});
        next = (uint32_t)item.key + 1;
    }
    self->answer.cursor = next - 1;
    self->answer.more = seen == RETRY_BATCH;
    if (!self->answer.more)
        spans_add(&tasks, (span){.first = next, .count = plan->total + 1 - next});
    job_drop_owed(job, &tasks);
    self->answer.retried = tasks.tasks;
    return tasks;
}

static void give_order(pending *self, const job *job)
{
    const Control *control = self->call->control;
    g_autoptr(GError) error = NULL;
    spans_auto tasks =
        control->action == ACTION__RETRY ? find_retries(self, job, &error) : (spans){0};
    Order order = ORDER__INIT;
    order.job = control->job;
    order.action = control->action;
    order.delivery = control->delivery;
    order.as_of = job->state.changed;
    SPANS_LEND(order, tasks, tasks);
    if (error)
        pending_defer_unread(self, error);
    else
        record(self, &order);
}

void serve_control(pending *self, const replica *copy)
{
    const Control *control = self->call->control;
    const job *job = ledger_find(copy->ledger, control->job);
    bool live = job && job_exists(job) && !job_is_over(job);
    if (!job && control->action == ACTION__REMOVE) {
        pending_answer(self); /* it is repeated */
    } else if (!job || (control->action != ACTION__REMOVE && !job_exists(job))) {
        pending_refuse(self, "the job has been removed");
    } else if (live && control->action == ACTION__REMOVE) {
        pending_refuse(self, "job %s is not over; first: shoal cancel %s", job->id.text,
                       job->id.text);
    } else if (live && control->action == ACTION__RETRY && job->state.halt) {
        pending_defer(self, "job %s is still stopping", job->id.text);
    } else {
        give_order(self, job);
    }
}

void finish_change(pending *self, const reply_effect *reply)
{
    if (!reply->done) {
        pending_defer(self, "the job's home has changed");
        return;
    }
    const Call *call = self->call;
    const replica *copy = logs_find(node_logs(self->host->node), reply->log);
    job_key key = call->body_case == CALL__BODY_SUBMIT    ? call->submit->job
                  : call->body_case == CALL__BODY_CONTROL ? call->control->job
                                                          : 0;
    const job *job = copy ? ledger_find(copy->ledger, key) : NULL;
    wire_auto JobStatus *status =
        job && job_exists(job) ? describe_job(self->host->node, copy, job) : NULL;
    self->answer.jobs = &status;
    self->answer.n_jobs = status != NULL;
    self->answer.log = reply->log;
    self->answer.agent = self->host->identity->id;
    pending_answer(self);
}

void serve_adopt(pending *self)
{
    const call_parts *host = self->host;
    const replica *copy = logs_find(node_logs(host->node), self->call->log);
    if (!copy || store_failure(host->store)) {
        pending_refuse(self, "no keeper of the job is up");
    } else if (voters_have_quorum(raft_keepers(copy->raft), node_members(host->node))) {
        pending_refuse(self, "a majority of the job's keepers is up, so it needs no adopting");
    } else {
        inbox_step_now(host->inbox, &(event){EVENT_ADOPT, .log = copy->log});
        pending_answer(self);
    }
}

void enforce_retention(const call_parts *host)
{
    int64_t before_us = g_get_real_time() - host->options->retention_us;
    const GPtrArray *replicas = logs_all(node_logs(host->node));
    for (guint i = 0; i < replicas->len; i++) {
        const replica *copy = replicas->pdata[i];
        const GPtrArray *jobs = copy->home ? ledger_jobs(copy->ledger) : NULL;
        for (guint j = 0; jobs && j < jobs->len; j++) {
            const job *each = jobs->pdata[j];
            Order order = ORDER__INIT;
            order.job = each->key;
            order.action = ACTION__REMOVE;
            Record removal = RECORD__INIT;
            wire_set_body(&removal, &order);
            if (job_exists(each) && job_is_over(each) && !job_awaits_delivery(each) &&
                !each->state.mishap[0] && job_ended_at_us(each) < before_us)
                inbox_step_now(host->inbox,
                               &(event){EVENT_RECORD, .log = copy->log, .record = &removal});
        }
    }
}
