/* A yardstick, not a proven bound: one queue, no latency, and the fastest free agent first.
 *
 * Behind n faster slots that together do R tasks a second, the last of q waiting tasks ends after
 * about (q + n) / R. An agent that needs s seconds would do better by it once q > s R - n. But that
 * ignores the tasks still to come, which gain from an earlier start, so the setting scales the
 * threshold down. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

typedef struct {
    uint32_t agent;
    double slowness;
    double threshold; /* the agent takes a task only from a longer queue */
} ranked;

typedef struct {
    uint32_t arrived, started;
    ranked *ranking;   /* fastest first */
    uint32_t *rank_of; /* each agent */
    bool *has_room;    /* by rank */
} oracle;

static int fastest_first(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->slowness == b->slowness)
        return (a->agent > b->agent) - (a->agent < b->agent);
    return a->slowness < b->slowness ? -1 : 1;
}

/* Equally fast agents add as much to s R as to n, so they need no special care. */
static void rank_agents(rival_harness *self)
{
    oracle *state = self->state;
    for (uint32_t agent = 0; agent < self->pool->agents; agent++)
        state->ranking[agent] = (ranked){.agent = agent,
                                         .slowness = pool_slowness(self->pool, agent, self->now_us),
                                         .threshold = 0};
    qsort(state->ranking, self->pool->agents, sizeof(ranked), fastest_first);
    double slots = 0, speed = 0;
    for (uint32_t rank = 0; rank < self->pool->agents; rank++) {
        ranked *each = &state->ranking[rank];
        each->threshold = self->run->setting * (each->slowness * speed - slots);
        state->rank_of[each->agent] = rank;
        state->has_room[rank] = rival_harness_has_room(self, each->agent);
        slots += self->pool->slots[each->agent];
        speed += self->pool->slots[each->agent] / each->slowness;
    }
}

static void dispatch(rival_harness *self)
{
    oracle *state = self->state;
    while (state->started < state->arrived) {
        bool *room = memchr(state->has_room, true, self->pool->agents);
        const ranked *fastest = room ? &state->ranking[room - state->has_room] : NULL;
        if (!fastest || state->arrived - state->started <= fastest->threshold)
            return;
        rival_harness_start(self, fastest->agent, state->started++, 0);
        *room = rival_harness_has_room(self, fastest->agent);
    }
}

static void arrive(rival_harness *self, uint32_t home G_GNUC_UNUSED, uint32_t task)
{
    ((oracle *)self->state)->arrived = task + 1;
    dispatch(self);
}

static void freed(rival_harness *self, uint32_t agent)
{
    oracle *state = self->state;
    state->has_room[state->rank_of[agent]] = true;
    dispatch(self);
}

static void begin(rival_harness *self)
{
    rank_agents(self);
    rival_harness_remind(self, 0, 0, self->pool->slowdown_at_us, 0);
}

static void on_slowdown(rival_harness *self, timed_event reminder G_GNUC_UNUSED)
{
    rank_agents(self);
    dispatch(self);
}

static void play(trial *run)
{
    uint32_t agents = run->work->pool->agents;
    g_autofree ranked *ranking = g_new(ranked, agents);
    g_autofree uint32_t *rank_of = g_new(uint32_t, agents);
    g_autofree bool *has_room = g_new(bool, agents);
    rival_harness_play(
        run,
        &(rival_harness_script){
            .begin = begin, .arrive = arrive, .freed = freed, .receive = on_slowdown},
        &(oracle){.arrived = 0,
                  .started = 0,
                  .ranking = ranking,
                  .rank_of = rank_of,
                  .has_room = has_room});
}

const sim_policy rival_oracle = {
    .name = "oracle",
    .run = play,
    POLICY_SETTINGS(0, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.7, 1),
};
