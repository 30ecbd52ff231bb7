/* Asking at random, the baseline of Lee's paper as we read it. A task that would take its home over
 * a threshold goes to the first of five random peers that would stay under the threshold with the
 * task, or else stays. The setting is the threshold, in the units of
 * rival_harness_expected_end. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

#define MOST_PROBES 5

enum {
    PROBE,
    ACCEPT,
    REFUSE,
};

typedef struct {
    uint32_t count;
    uint32_t peers[MOST_PROBES];
} probed;

static bool stays_under(const rival_harness *self, uint32_t agent)
{
    const double rounding = 1e-9;
    return rival_harness_expected_end(self, agent) <= self->run->setting + rounding;
}

static void place(rival_harness *self, uint32_t home, uint32_t task)
{
    probed *tried = (probed *)self->state + task;
    if (stays_under(self, home) || tried->count == MIN(MOST_PROBES, self->pool->agents - 1)) {
        rival_harness_enqueue(self, home, task);
        return;
    }
    uint32_t peer = rival_harness_peer(self, home, tried->peers, tried->count);
    tried->peers[tried->count++] = peer;
    self->run->requests++;
    rival_harness_send(self, PROBE, home, peer, task);
}

static void answer(rival_harness *self, timed_event probe)
{
    bool willing = stays_under(self, probe.agent);
    self->agents[probe.agent].expected += willing;
    self->run->accepted += willing;
    rival_harness_send(self, willing ? ACCEPT : REFUSE, probe.agent, probe.from, probe.item);
}

static void receive(rival_harness *self, timed_event message)
{
    if (message.kind == PROBE)
        answer(self, message);
    else if (message.kind == ACCEPT)
        rival_harness_transfer(self, message.agent, message.from, message.item);
    else
        place(self, message.agent, message.item);
}

static void play(trial *run)
{
    g_autofree probed *probes = g_new0(probed, run->work->task_count);
    rival_harness_play(run, &(rival_harness_script){.arrive = place, .receive = receive}, probes);
}

const sim_policy rival_random = {
    .name = "random",
    .run = play,
    POLICY_SETTINGS(1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 64, 256),
};
