#include "sim/balance/search/audit.h"

#include "sim/balance/hosted/hosted.h"
#include "sim/balance/search/searches.h"

#include <time.h>

#define NEAR_EXCESS 0.02

const char *search_name(search_method method)
{
    return (const char *[SEARCH_COUNT]){"genetic", "greedy", "random", "random-unaided"}[method];
}

static bit_vector choose(void *owner, population *own, const outlook *ahead)
{
    audit *self = owner;
    bit_vector chosen =
        self->method == SEARCH_GREEDY ? search_greedy(ahead) : population_evolve(own, ahead);
    if (search_is_random(self->method))
        chosen = search_random(ahead, bits_set(chosen), &self->random);
    if (self->exhaustive) {
        double excess = fitness_cost_s(ahead, chosen) / search_optimum_s(ahead) - 1;
        tally_add(&self->excess, excess);
        tally_add(&self->near, excess <= NEAR_EXCESS);
    }
    self->decided = true;
    return chosen;
}

static void time_step(void *owner)
{
    audit *self = owner;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    double used_us = (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
    if (self->decided)
        tally_add(&self->cost_us, used_us - self->stepped_us);
    self->decided = false;
    self->stepped_us = used_us;
}

static void play(trial *run)
{
    audit *self = run->tuning.chooser.owner;
    g_assert(!self->exhaustive || run->work->pool->agents <= AUDIT_MOST_AGENTS);
    self->random = (rng){run->seed};
    run->after_event = self->timed ? time_step : NULL;
    hosted_adaptive.run(run);
}

study audit_study(audit *self, study base)
{
    base.policy = hosted_adaptive;
    base.policy.run = play;
    base.tuning.uses_slow_agents = self->method == SEARCH_RANDOM_UNAIDED;
    base.tuning.chooser = (chooser){choose, self};
    return base;
}
