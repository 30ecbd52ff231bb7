/* One queue, served by any free slot, as in most job runners. The server is never a bottleneck and
 * is reached in no time; only the task's trip from its home to its runner takes any. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

/* One message submits the task, one asks for work, and one hands the task out. */
#define MESSAGES_PER_TASK 3

/* Tasks are numbered in order of arrival, so two counters make the queue. */
typedef struct {
    uint32_t arrived, started;
    GArray *free_slots; /* the agent of each */
} central;

static void dispatch(rival_harness *self)
{
    central *state = self->state;
    if (state->started == state->arrived || state->free_slots->len == 0)
        return;
    uint32_t slot = rng_below(&self->random, state->free_slots->len);
    uint32_t agent = g_array_index(state->free_slots, uint32_t, slot);
    g_array_remove_index_fast(state->free_slots, slot);
    uint32_t home = workload_burst_of(self->run->work, state->started)->home;
    self->run->messages += MESSAGES_PER_TASK;
    rival_harness_start(self, agent, state->started++, pool_link_us(self->pool, home, agent));
}

static void arrive(rival_harness *self, uint32_t home G_GNUC_UNUSED, uint32_t task)
{
    ((central *)self->state)->arrived = task + 1;
    dispatch(self);
}

static void freed(rival_harness *self, uint32_t agent)
{
    g_array_append_val(((central *)self->state)->free_slots, agent);
    dispatch(self);
}

static void begin(rival_harness *self)
{
    for (uint32_t agent = 0; agent < self->pool->agents; agent++)
        for (uint32_t slot = 0; slot < self->pool->slots[agent]; slot++)
            freed(self, agent);
}

static void play(trial *run)
{
    g_autoptr(GArray) free_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    rival_harness_play(
        run,
        &(rival_harness_script){.begin = begin, .arrive = arrive, .freed = freed, .receive = NULL},
        &(central){.free_slots = free_slots});
}

const sim_policy rival_central = {.name = "central", .run = play};
