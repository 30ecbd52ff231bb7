/* Asking at random, the baseline of Lee's paper as we read it. A task that would take its home
 * over a threshold goes to the first of five random peers that it leaves under it, or else stays.
 * The setting is the threshold, in the units of stage_outlook. */
#include "sim/balance/rivals/rivals.h"
#include "sim/balance/rivals/stage.h"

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

static bool stays_under(const stage *self, uint32_t agent)
{
    const double rounding = 1e-9;
    return stage_outlook(self, agent) <= self->run->setting + rounding;
}

static void place(stage *self, uint32_t home, uint32_t task)
{
    probed *tried = (probed *)self->state + task;
    if (stays_under(self, home) || tried->count == MIN(MOST_PROBES, self->pool->agents - 1)) {
        stage_enqueue(self, home, task);
        return;
    }
    uint32_t peer = stage_peer(self, home, tried->peers, tried->count);
    tried->peers[tried->count++] = peer;
    self->run->requests++;
    stage_send(self, PROBE, home, peer, task);
}

static void answer(stage *self, agenda_event probe)
{
    bool willing = stays_under(self, probe.agent);
    self->agents[probe.agent].expected += willing;
    self->run->accepted += willing;
    stage_send(self, willing ? ACCEPT : REFUSE, probe.agent, probe.from, probe.item);
}

static void receive(stage *self, agenda_event message)
{
    if (message.kind == PROBE)
        answer(self, message);
    else if (message.kind == ACCEPT)
        stage_transfer(self, message.agent, message.from, message.item);
    else
        place(self, message.agent, message.item);
}

static void play(trial *run)
{
    g_autofree probed *probes = g_new0(probed, run->work->task_count);
    stage_play(run, &(stage_script){.arrive = place, .receive = receive}, probes);
}

const sim_policy rival_random = {
    .name = "random",
    .run = play,
    POLICY_SETTINGS(1, 1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 64, 256),
};
