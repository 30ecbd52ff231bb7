/* Work stealing: an agent with a free slot takes half of a random peer's queue. The setting is the
 * pause after finding nothing, in run times of a mean task on the fastest agent. */
#include "sim/balance/rivals/rivals.h"
#include "sim/balance/rivals/stage.h"
#include "sim/base/microseconds.h"

enum {
    STEAL,
    LOOT,
    RESTED,
};

static void steal(stage *self, uint32_t thief)
{
    bool *prowling = self->state;
    if (prowling[thief] || !stage_has_room(self, thief) || self->pool->agents == 1)
        return;
    prowling[thief] = true;
    self->run->requests++;
    stage_send(self, STEAL, thief, stage_peer(self, thief, NULL, 0), 0);
}

static int64_t pause_us(const stage *self)
{
    return to_microseconds(self->run->setting * self->run->work->mean_size);
}

/* Out of step with each other, as real agents would be. */
static void begin(stage *self)
{
    for (uint32_t agent = 0; agent < self->pool->agents; agent++)
        stage_remind(self, RESTED, agent,
                     (int64_t)(rng_unit(&self->random) * (double)pause_us(self)), 0);
}

static void give_half(stage *self, uint32_t victim, uint32_t thief)
{
    GQueue *waiting = &self->agents[victim].waiting;
    uint32_t half = (waiting->length + 1) / 2;
    self->agents[thief].expected += half;
    for (uint32_t i = 0; i < half; i++)
        stage_transfer(self, victim, thief, GPOINTER_TO_UINT(g_queue_pop_head(waiting)));
    self->run->messages -= half; /* they travel inside the answer */
    self->run->accepted += half > 0;
    stage_send(self, LOOT, victim, thief, half);
}

static void receive(stage *self, agenda_event message)
{
    bool *prowling = self->state;
    if (message.kind == STEAL) {
        give_half(self, message.agent, message.from);
    } else if (message.kind == LOOT && message.item == 0) {
        stage_remind(self, RESTED, message.agent, pause_us(self), 0);
    } else {
        prowling[message.agent] = false;
        steal(self, message.agent);
    }
}

static void play(trial *run)
{
    g_autofree bool *prowling = g_new0(bool, run->work->pool->agents);
    stage_play(run, &(stage_script){begin, stage_enqueue, steal, receive}, prowling);
}

const sim_policy rival_stealing = {.name = "stealing", .run = play, POLICY_SETTINGS(0.25, 1)};
