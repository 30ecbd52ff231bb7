#include "sim/balance/model/random_lab.h"

#include "core/base/rng.h"
#include "sim/balance/model/scenario_parameters.h"

#include <math.h>

/* A run is long enough to fill every slot many times over, and to have many bursts. */
#define LEAST_TASKS 5000
#define TASKS_PER_SLOT 15
#define LEAST_BURSTS 30

static double log_uniform(rng *random, double low, double high)
{
    return exp(rng_between(random, log(low), log(high)));
}

static uint32_t whole_log_uniform(rng *random, uint32_t low, uint32_t high)
{
    return (uint32_t)log_uniform(random, low, high + 1);
}

/* Returns the slots of all the machines. */
static uint32_t draw_machines(scenario *self, rng *random)
{
    static const uint32_t usual_slots[] = {1, 2, 4, 4, 8, 8, 12, 16, 16, 24, 32, 48, 64};
    uint32_t all_slots = 0;
    self->agents = self->slots.count = whole_log_uniform(random, 2, 40);
    for (uint32_t agent = 0; agent < self->agents; agent++) {
        uint32_t slots = usual_slots[rng_below(random, G_N_ELEMENTS(usual_slots))];
        self->slots.values[agent] = slots;
        all_slots += slots;
    }
    self->spread = rng_chance(random, 0.15) ? 1 : log_uniform(random, 1, 8);
    return all_slots;
}

/* Half of all labs share one switch. The rest keep the usual far links: between every two machines,
 * or between a few sites. */
static void draw_links(scenario *self, rng *random)
{
    double draw = rng_unit(random);
    uint32_t sites = 2 + rng_below(random, 3);
    if (draw < 0.5)
        self->links_s = (number_list){.count = 1, .values = {SCENARIO_NEAR_LINK_S}};
    else if (draw < 0.65)
        self->sites = MIN(sites, self->agents);
}

static void draw_work(scenario *self, rng *random, uint32_t all_slots)
{
    static const size_law laws[] = {SIZES_EXPONENTIAL, SIZES_LOGNORMAL, SIZES_UNIFORM, SIZES_EQUAL};
    self->load = rng_between(random, 0.3, 0.95);
    self->burst = whole_log_uniform(random, 1, 500);
    self->mean_size_s = log_uniform(random, 0.05, 180);
    self->sizes = laws[rng_below(random, G_N_ELEMENTS(laws))];
    self->tasks = MAX(LEAST_TASKS, MAX(TASKS_PER_SLOT * all_slots, LEAST_BURSTS * self->burst));
    self->homes.values[0] = rng_below(random, self->agents);
    self->homes.count = rng_chance(random, 0.5);
}

scenario random_lab(uint32_t seed)
{
    g_autofree char *name = g_strdup_printf("lab-%u", seed);
    rng random = {.state =
                      rng_mix(seed) ^ 0x6c6162}; /* unrelated to the workload of the same seed */
    scenario drawn = parameter_defaults();
    drawn.name = g_intern_string(name);
    uint32_t all_slots = draw_machines(&drawn, &random);
    draw_links(&drawn, &random);
    draw_work(&drawn, &random, all_slots);
    return drawn;
}
