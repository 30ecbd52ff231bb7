#include "sim/report/onlooker.h"

typedef struct {
    bool up;
    double since_s;
    double vql_s;
} level;

struct onlooker {
    chronicle *told;
    uint32_t machines;
    level *levels;
};

onlooker *onlooker_new(chronicle *told, uint32_t machines)
{
    onlooker *self = g_new(onlooker, 1);
    *self = (onlooker){told, machines, g_new0(level, machines)};
    return self;
}

static void replace(onlooker *self, uint32_t index, level next)
{
    level *last = &self->levels[index];
    if (next.up == last->up && next.vql_s == last->vql_s)
        return;
    if (last->up)
        chronicle_add_load(self->told, index, last->since_s, next.since_s, last->vql_s);
    *last = next;
}

void onlooker_see(onlooker *self, const machine *at, double now_s)
{
    bool up = at->node && at->identity->capacity->cpus;
    replace(self, at->index,
            (level){up, now_s, up ? balancer_gauge(node_balancer(at->node)).vql_s : 0});
}

void onlooker_end(onlooker *self, double now_s)
{
    for (uint32_t i = 0; i < self->machines; i++)
        replace(self, i, (level){false, now_s, 0});
    g_free(self->levels);
    g_free(self);
}

uint32_t onlooker_giver(const world *pool, const machine *at, const sim_attempt *attempt)
{
    const GPtrArray *batches = runner_batches(node_runner(at->node));
    for (guint i = batches->len; i-- > 0;) {
        const batch *held = batches->pdata[i];
        if (held->job == attempt->job && spans_find(&held->running, attempt->task)) {
            const machine *from = world_find(pool, held->giver);
            return from ? from->index : NO_AGENT;
        }
    }
    return NO_AGENT;
}
