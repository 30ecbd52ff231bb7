/* What users ask of a simulated machine. */
#include "sim/pool/world.h"

#include "core/keeping/ledger/rules.h"

void world_record(world *self, machine *at, uint64_t call, log_id log, const void *body)
{
    Record wrapped = RECORD__INIT;
    wire_set_body(&wrapped, body);
    world_step(self, at, &(event){EVENT_RECORD, .call = call, .log = log, .record = &wrapped});
}

void world_submit(world *self, machine *at, uint64_t call, log_id log, job_key job,
                  const Plan *plan)
{
    Submit submit = SUBMIT__INIT;
    submit.job = job;
    submit.plan = (Plan *)plan;
    submit.recipe = wire_view_text("simulated");
    submit.first = 1;
    submit.count = plan->total;
    world_record(self, at, call, log, &submit);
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
