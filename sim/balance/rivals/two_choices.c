/* The power of two choices: probe random peers, and queue the task where it would end first, its
 * home included. The setting is the number of peers. */
#include "sim/balance/rivals/rivals.h"
#include "sim/balance/rivals/stage.h"

#include <math.h>

#define MOST_PROBES 2

enum {
    PROBE,
    REPORT,
};

typedef struct {
    uint32_t awaited; /* reports */
    uint32_t best;
    double outlook; /* at the best peer, when the probe reached it */
} search;

static search *search_for(const stage *self, uint32_t task)
{
    return (search *)self->state + task;
}

static void arrive(stage *self, uint32_t home, uint32_t task)
{
    uint32_t probes = MIN((uint32_t)self->run->setting, self->pool->agents - 1);
    *search_for(self, task) = (search){probes, home, INFINITY};
    if (probes == 0)
        stage_enqueue(self, home, task);
    uint32_t peers[MOST_PROBES] = {0};
    for (uint32_t i = 0; i < probes; i++) {
        peers[i] = stage_peer(self, home, peers, i);
        stage_send(self, PROBE, home, peers[i], task);
    }
}

static void report(stage *self, agenda_event probe)
{
    search *found = search_for(self, probe.item);
    double outlook = stage_outlook(self, probe.agent);
    if (outlook < found->outlook)
        *found = (search){found->awaited, probe.agent, outlook};
    stage_send(self, REPORT, probe.agent, probe.from, probe.item);
}

static void choose(stage *self, uint32_t home, uint32_t task)
{
    const search *found = search_for(self, task);
    uint32_t chosen = found->outlook < stage_outlook(self, home) ? found->best : home;
    self->agents[chosen].expected++;
    stage_transfer(self, home, chosen, task);
}

static void receive(stage *self, agenda_event message)
{
    if (message.kind == PROBE)
        report(self, message);
    else if (--search_for(self, message.item)->awaited == 0)
        choose(self, message.agent, message.item);
}

static void play(trial *run)
{
    g_autofree search *searches = g_new(search, run->work->task_count);
    stage_play(run, &(stage_script){.arrive = arrive, .receive = receive}, searches);
}

const sim_policy rival_two_choices = {
    .name = "two-choices",
    .run = play,
    POLICY_SETTINGS(1, MOST_PROBES),
};
