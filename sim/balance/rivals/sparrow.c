/* Sparrow: a job leaves reservations at random agents. When a reservation comes to the front, its
 * agent holds a slot and claims the job's next task. Once a job has no task left, its other
 * reservations are cancelled. The setting is the number of reservations for each task. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

enum {
    RESERVE,
    CLAIM,
    GRANT,
    NOTHING_LEFT,
};

typedef struct {
    uint32_t granted;
    int64_t emptied_us;
} sparrow_job;

typedef struct {
    sparrow_job *jobs;    /* one a burst */
    GQueue *reservations; /* of bursts, at each agent */
    uint32_t *deck;       /* the agents, shuffled as they are dealt */
    uint32_t dealt;
} sparrow;

/* A job's reservations go to different agents for as long as there are any. */
static uint32_t deal(rival_harness *self)
{
    sparrow *state = self->state;
    uint32_t top = state->dealt++ % self->pool->agents;
    uint32_t drawn = top + rng_below(&self->random, self->pool->agents - top);
    uint32_t agent = state->deck[drawn];
    state->deck[drawn] = state->deck[top];
    return state->deck[top] = agent;
}

static void arrive(rival_harness *self, uint32_t home, uint32_t task)
{
    sparrow *state = self->state;
    if (task == workload_burst_of(self->run->work, task)->first)
        state->dealt = 0;
    for (uint32_t i = 0; i < (uint32_t)self->run->setting; i++) {
        self->run->requests++;
        rival_harness_send(self, RESERVE, home, deal(self), self->run->work->burst_of[task]);
    }
}

/* A cancellation is not played as an event: it is counted here, if it would have come by now. */
static void claim(rival_harness *self, uint32_t agent)
{
    sparrow *state = self->state;
    while (rival_harness_has_room(self, agent) && state->reservations[agent].length > 0) {
        uint32_t index = GPOINTER_TO_UINT(g_queue_pop_head(&state->reservations[agent]));
        const burst *job = &self->run->work->bursts[index];
        int64_t heard_us = self->now_us - pool_link_us(self->pool, job->home, agent);
        if (state->jobs[index].granted == job->count && state->jobs[index].emptied_us <= heard_us) {
            self->run->messages += agent != job->home;
        } else {
            self->agents[agent].busy++;
            rival_harness_send(self, CLAIM, agent, job->home, index);
        }
    }
}

static void answer(rival_harness *self, timed_event claimed)
{
    const burst *job = &self->run->work->bursts[claimed.item];
    sparrow_job *progress = &((sparrow *)self->state)->jobs[claimed.item];
    if (progress->granted == job->count) {
        rival_harness_send(self, NOTHING_LEFT, job->home, claimed.from, 0);
        return;
    }
    self->run->accepted++;
    rival_harness_send(self, GRANT, job->home, claimed.from, job->first + progress->granted);
    if (++progress->granted == job->count)
        progress->emptied_us = self->now_us;
}

static void receive(rival_harness *self, timed_event message)
{
    sparrow *state = self->state;
    if (message.kind == CLAIM) {
        answer(self, message);
        return;
    }
    if (message.kind == RESERVE)
        g_queue_push_tail(&state->reservations[message.agent], GUINT_TO_POINTER(message.item));
    else
        self->agents[message.agent].busy--;
    if (message.kind == GRANT)
        rival_harness_start(self, message.agent, message.item, 0);
    claim(self, message.agent);
}

static void play(trial *run)
{
    uint32_t agents = run->work->pool->agents;
    g_autofree sparrow_job *jobs = g_new0(sparrow_job, run->work->burst_count);
    g_autofree GQueue *reservations = g_new0(GQueue, agents);
    g_autofree uint32_t *deck = g_new(uint32_t, agents);
    for (uint32_t agent = 0; agent < agents; agent++)
        deck[agent] = agent;
    rival_harness_play(
        run, &(rival_harness_script){.arrive = arrive, .freed = claim, .receive = receive},
        &(sparrow){.jobs = jobs, .reservations = reservations, .deck = deck, .dealt = 0});
    for (uint32_t agent = 0; agent < agents; agent++)
        g_queue_clear(&reservations[agent]);
}

const sim_policy rival_sparrow = {.name = "sparrow", .run = play, POLICY_SETTINGS(2, 3, 4)};
