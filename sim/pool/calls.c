/* What users ask of a simulated machine. */
#include "sim/pool/world.h"

#include "core/base/result.h"

void world_record(world *self, machine *at, uint64_t call, log_id log, const void *body)
{
    Record wrapped = RECORD__INIT;
    wire_set_body(&wrapped, body);
    world_step(self, at, &(event){EVENT_RECORD, .call = call, .log = log, .record = &wrapped});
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

static bool has_inputs(const machine *at, log_id log, job_key job, uint32_t tasks)
{
    const replica *copy = at && at->node ? logs_find(node_logs(at->node), log) : NULL;
    const manifest *inputs = copy ? manifests_find(ledger_manifests(copy->ledger), job) : NULL;
    return inputs && manifest_state(inputs) == SUPPLY_HERE && manifest_tasks(inputs) == tasks &&
           disk_needed(at->disk) <= disk_synced(at->disk);
}

bool world_has_custody(const world *self, const machine *at, log_id log, job_key job)
{
    const replica *copy = logs_find(node_logs(at->node), log);
    const Keepers *keepers = raft_keepers(copy->raft);
    uint32_t tasks = manifest_tasks(manifests_find(ledger_manifests(copy->ledger), job));
    size_t holders = 0;
    for (size_t i = 0; i < keepers->n_voters; i++)
        holders += has_inputs(world_find(self, keepers->voters[i]), log, job, tasks);
    return holders > keepers->n_voters / 2;
}

void world_order(world *self, machine *at, uint64_t call, log_id log, const Order *order)
{
    world_record(self, at, call, log, order);
}

static bool has_succeeded(const machine *at, log_id log, job_key job, uint32_t task)
{
    wire_auto Result *result = disk_result(at->disk, log, job, task);
    return result && result_is_success(result);
}

Order *world_compose_order(const machine *at, log_id log, const job *job, Action action)
{
    spans_auto tasks = {0};
    for (uint32_t task = 1; action == ACTION__RETRY && task <= job->state.plan->total; task++)
        if (!job_owes(job, task) && !has_succeeded(at, log, job->key, task))
            spans_add_task(&tasks, task);
    Order order = ORDER__INIT;
    order.job = job->key;
    order.action = action;
    order.as_of = job->state.changed;
    SPANS_LEND(order, tasks, tasks);
    return wire_copy(&order);
}
