/* The power of two choices: probe random peers, and queue the task where it would end first, its
 * home included. The setting is the number of peers. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

#include <math.h>

#define MOST_PROBES 2

enum {
    PROBE,
    REPORT,
};

typedef struct {
    uint32_t awaited; /* reports */
    uint32_t best;
    double estimate; /* at the best peer, when the probe reached it */
} probe_round;

static probe_round *search_for(const rival_harness *self, uint32_t task)
{
    return (probe_round *)self->state + task;
}

static void arrive(rival_harness *self, uint32_t home, uint32_t task)
{
    uint32_t probes = MIN((uint32_t)self->run->setting, self->pool->agents - 1);
    *search_for(self, task) = (probe_round){.awaited = probes, .best = home, .estimate = INFINITY};
    if (probes == 0)
        rival_harness_enqueue(self, home, task);
    uint32_t peers[MOST_PROBES] = {0};
    for (uint32_t i = 0; i < probes; i++) {
        peers[i] = rival_harness_peer(self, home, peers, i);
        rival_harness_send(self, PROBE, home, peers[i], task);
    }
}

static void report(rival_harness *self, timed_event probe)
{
    probe_round *found = search_for(self, probe.item);
    double estimate = rival_harness_expected_end(self, probe.agent);
    if (estimate < found->estimate)
        *found =
            (probe_round){.awaited = found->awaited, .best = probe.agent, .estimate = estimate};
    rival_harness_send(self, REPORT, probe.agent, probe.from, probe.item);
}

static void choose(rival_harness *self, uint32_t home, uint32_t task)
{
    const probe_round *found = search_for(self, task);
    uint32_t chosen = found->estimate < rival_harness_expected_end(self, home) ? found->best : home;
    self->agents[chosen].expected++;
    rival_harness_transfer(self, home, chosen, task);
}

static void receive(rival_harness *self, timed_event message)
{
    if (message.kind == PROBE)
        report(self, message);
    else if (--search_for(self, message.item)->awaited == 0)
        choose(self, message.agent, message.item);
}

static void play(trial *run)
{
    g_autofree probe_round *searches = g_new(probe_round, run->work->task_count);
    rival_harness_play(run, &(rival_harness_script){.arrive = arrive, .receive = receive},
                       searches);
}

const sim_policy rival_two_choices = {
    .name = "two-choices",
    .run = play,
    POLICY_SETTINGS(1, MOST_PROBES),
};
