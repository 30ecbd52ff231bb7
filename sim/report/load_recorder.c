#include "sim/report/load_recorder.h"

typedef struct {
    bool up;
    double since_s;
    double vql_s;
} recorded_load;

struct load_recorder {
    report_data *told;
    uint32_t machines;
    recorded_load *loads;
};

load_recorder *load_recorder_new(report_data *told, uint32_t machines)
{
    load_recorder *self = g_new(load_recorder, 1);
    *self = (load_recorder){
        .told = told, .machines = machines, .loads = g_new0(recorded_load, machines)};
    return self;
}

static void replace(load_recorder *self, uint32_t index, recorded_load next)
{
    recorded_load *last = &self->loads[index];
    if (next.up == last->up && next.vql_s == last->vql_s)
        return;
    if (last->up)
        report_data_add_load(self->told, index, last->since_s, next.since_s, last->vql_s);
    *last = next;
}

void load_recorder_see(load_recorder *self, const machine *at, double now_s)
{
    bool up = at->node && at->identity->capacity->cpus;
    replace(
        self, at->index,
        (recorded_load){.up = up,
                        .since_s = now_s,
                        .vql_s = up ? balancer_load_reading(node_balancer(at->node)).vql_s : 0});
}

void load_recorder_end(load_recorder *self, double now_s)
{
    for (uint32_t i = 0; i < self->machines; i++)
        replace(self, i, (recorded_load){.up = false, .since_s = now_s, .vql_s = 0});
    g_free(self->loads);
    g_free(self);
}

uint32_t load_recorder_giver(const world *pool, const machine *at, const sim_attempt *attempt)
{
    const GPtrArray *grants = runner_held_grants(node_runner(at->node));
    for (guint i = grants->len; i-- > 0;) {
        const held_grant *held = grants->pdata[i];
        if (held->job == attempt->job && spans_find(&held->running, attempt->task)) {
            const machine *from = world_find(pool, held->giver);
            return from ? from->index : NO_AGENT;
        }
    }
    return NO_AGENT;
}
