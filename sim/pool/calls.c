/* What users ask of a simulated machine. */
#include "sim/pool/world.h"

#include "core/decisions/input_status.h"
#include "core/decisions/retry.h"
#include "core/decisions/seal.h"

void world_record(world *self, machine *at, uint64_t call, log_id log, const void *body)
{
    Record wrapped = RECORD__INIT;
    wire_set_body(&wrapped, body);
    world_step(
        self, at,
        &(event){.kind = EVENT_RECORD, .call = call, .proposed = {.log = log, .record = &wrapped}});
}

Submit world_part(job_key job, const Plan *plan)
{
    Submit submit = SUBMIT__INIT;
    submit.job = job;
    submit.plan = (Plan *)plan;
    submit.recipe = wire_view_text("simulated");
    submit.first = 1;
    submit.count = plan->total;
    return submit;
}

void world_submit(world *self, machine *at, uint64_t call, log_id log, job_key job,
                  const Plan *plan)
{
    Submit submit = world_part(job, plan);
    world_record(self, at, call, log, &submit);
}

/* NULL if the machine gives no answer, or none yet. */
static Custody *ask_about_inputs(const machine *at, log_id log, job_key job, uint32_t tasks)
{
    if (!at || !at->node || at->paused)
        return NULL;
    Custody *status = input_status(node_logs(at->node), node_members(at->node), log, job, tasks);
    if (status && status->complete && disk_needed(at->disk) > disk_synced(at->disk))
        g_clear_pointer(&status, wire_free);
    return status;
}

bool world_has_custody(const world *self, const machine *at, log_id log, job_key job)
{
    const replica *copy = logs_find(node_logs(at->node), log);
    uint32_t tasks = manifest_tasks(manifests_find(ledger_manifests(copy->ledger), job));
    wire_auto Custody *first = ask_about_inputs(at, log, job, tasks);
    if (!first)
        return false;
    seal_count count = {.from_home = first};
    for (size_t i = 0; i < first->n_keepers; i++) {
        wire_auto Custody *answer =
            ask_about_inputs(world_find(self, first->keepers[i]), log, job, tasks);
        if (answer)
            seal_count_answer(&count, i, answer);
    }
    return seal_decide(&count) == SEAL_NOW;
}

void world_order(world *self, machine *at, uint64_t call, log_id log, const Order *order)
{
    world_record(self, at, call, log, order);
}

static spans find_retries(const machine *at, log_id log, const job *job)
{
    retry_batch batch = retry_begin(job, 0);
    for (uint32_t task = 1; task <= job_task_count(job) && !retry_is_full(&batch); task++) {
        wire_auto Result *result = disk_result(at->disk, log, job->key, task);
        if (result)
            retry_add_result(&batch, task, result);
    }
    retry_finish(&batch);
    return batch.tasks;
}

Order *world_compose_order(const machine *at, log_id log, const job *job, Action action)
{
    spans_auto tasks = action == ACTION__RETRY ? find_retries(at, log, job) : (spans){0};
    Order order = order_for_job(job, action, &tasks);
    return wire_copy(&order);
}
