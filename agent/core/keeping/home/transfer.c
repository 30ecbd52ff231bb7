#include "core/data/atlas.h"
#include "core/keeping/home/state.h"

static GArray *list_own_inputs(const manifest *inputs, const spans *tasks)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData));
    for (uint32_t i = 0; manifest_tasks(inputs) && i < tasks->length; i++) {
        for (span left = tasks->at[i]; left.count; left.first++, left.count--) {
            reading read = manifest_reading(inputs, left.first);
            g_array_append_val(own, read.packed);
        }
    }
    return own;
}

static bool holds_any(const atlas *known, const member *agent, reading read)
{
    for (uint32_t i = 0; i < read.count; i++)
        if (atlas_holds(known, agent, read.parcels[i]))
            return true;
    return false;
}

/* A random few of those that have, or have been sent for, what the first task reads. Each runner
 * is thus pointed at earlier ones, and a common input spreads as a tree. */
static size_t list_holders(home *self, const manifest *inputs, const grant *opened,
                           agent_id holders[MOST_HOLDERS])
{
    context *core = self->context;
    uint32_t seen = 0;
    for (uint32_t i = 0; opened->open.length && i < members_count(core->members); i++) {
        const member *each = members_at(core->members, i);
        if (each->id == opened->runner || !member_is_alive(each) ||
            (!holds_any(core->atlas, each, manifest_reading(inputs, 0)) &&
             !holds_any(core->atlas, each, manifest_reading(inputs, opened->open.at[0].first))))
            continue;
        uint32_t place = seen < MOST_HOLDERS ? seen : rng_below(&core->random, seen + 1);
        if (place < MOST_HOLDERS)
            holders[place] = each->id;
        seen++;
    }
    return MIN(seen, MOST_HOLDERS);
}

static double size_of_first(const home *self, const home_job *held, const grant *opened)
{
    const docket *ranked = held->docket;
    double size = ranked && opened->open.length ? docket_size(ranked, opened->open.at[0].first) : 0;
    return size > 0 ? size : pace_job_size(self->pace, held->job, &held->sizes);
}

void transfer_send(home *self, const home_job *held, const grant *opened)
{
    const Ticket *ticket = &opened->ticket;
    const member *runner = members_find(self->context->members, ticket->runner);
    if (!runner)
        return;
    const job *job = opened->job;
    Transfer message = TRANSFER__INIT;
    message.log = self->log;
    message.job = job->key;
    message.born = job->state.born;
    message.grant = opened->id;
    message.plan = job->state.plan;
    message.ticket = (Ticket *)ticket;
    message.task_size = (float)size_of_first(self, held, opened);
    SPANS_LEND(message, tasks, opened->open);
    const manifest *inputs = manifests_find(ledger_manifests(self->ledger), job->key);
    g_autoptr(GArray) own = inputs ? list_own_inputs(inputs, &opened->open) : NULL;
    Consignment consignment = CONSIGNMENT__INIT;
    agent_id holders[MOST_HOLDERS];
    if (inputs) {
        consignment.shared = manifest_reading(inputs, 0).packed;
        consignment.own = (ProtobufCBinaryData *)(void *)own->data;
        consignment.n_own = own->len;
        message.inputs = &consignment;
        message.holders = holders;
        message.n_holders = list_holders(self, inputs, opened, holders);
    }
    context_send(self->context, runner, &message)->cargo =
        (cargo_order){.kind = CARGO_TASKS,
                      .log = self->log,
                      .job = job->key,
                      .tasks = SPANS_OF(message, tasks),
                      .width = job->state.plan->width,
                      .recipe = !ticket->has_recipe};
}
