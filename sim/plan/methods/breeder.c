#include "sim/plan/methods/breeder.h"

#include "core/base/genetic.h"
#include "sim/plan/methods/annealing.h"
#include "sim/plan/numbers.h"

#define PARENTS (BREEDER_SIZE / 2)

typedef struct {
    uint32_t *genes;
    double score;
    uint64_t birth;
} individual;

struct breeder {
    const problem *batch;
    breeder_rules rules;
    rng *random;
    double longest;
    uint64_t births;
    double wheel[BREEDER_SIZE];
    individual ranked[BREEDER_SIZE];
    individual spare;
};

const breeder_rules breeder_balance_rules = {0.95, 0.05, numbers_deviation};

static void assess(breeder *self, individual *child)
{
    double loads[PROBLEM_MAX_MACHINES];
    bool too_long = problem_loads(self->batch, child->genes, loads) > self->longest;
    child->score = too_long ? INFINITY : self->rules.score(loads, self->batch->machines);
    child->birth = self->births++;
}

/* Of equals the younger wins, so that the population can drift across a plateau. */
static int by_fitness(const void *left, const void *right)
{
    const individual *a = left;
    const individual *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return (a->birth < b->birth) - (a->birth > b->birth);
}

static void rank(breeder *self)
{
    qsort(self->ranked, BREEDER_SIZE, sizeof(individual), by_fitness);
}

breeder *breeder_new(const problem *batch, breeder_rules rules, rng *random,
                     const uint32_t *ancestor, double longest)
{
    breeder *self = g_new(breeder, 1);
    *self = (breeder){.batch = batch, .rules = rules, .random = random, .longest = longest};
    self->spare.genes = g_new(uint32_t, batch->tasks);
    double total = 0;
    for (int i = 0; i < BREEDER_SIZE; i++) {
        uint32_t *genes = self->ranked[i].genes = g_new(uint32_t, batch->tasks);
        for (uint32_t task = 0; task < batch->tasks; task++)
            genes[task] = ancestor ? ancestor[task] : rng_below(random, batch->machines);
        assess(self, &self->ranked[i]);
        self->wheel[i] = total += BREEDER_SIZE - i;
    }
    rank(self);
    return self;
}

void breeder_destroy(breeder *self)
{
    if (!self)
        return;
    for (int i = 0; i < BREEDER_SIZE; i++)
        g_free(self->ranked[i].genes);
    g_free(self->spare.genes);
    g_free(self);
}

static void cross(breeder *self, uint32_t *genes, const uint32_t *father)
{
    uint64_t mask = 0;
    for (uint32_t task = 0; task < self->batch->tasks; task++, mask >>= 1) {
        if (task % 64 == 0)
            mask = genetic_cross(self->random, 0, UINT64_MAX);
        genes[task] ^= (genes[task] ^ father[task]) * (uint32_t)(mask & 1);
    }
}

/* Breeds from the best `parents`, and returns the mother. */
static individual *breed(breeder *self, size_t parents, individual *child)
{
    individual *mother = &self->ranked[genetic_roulette(self->random, self->wheel, parents)];
    individual *father = &self->ranked[genetic_roulette(self->random, self->wheel, parents)];
    memcpy(child->genes, mother->genes, self->batch->tasks * sizeof *child->genes);
    if (rng_chance(self->random, self->rules.crossover_rate))
        cross(self, child->genes, father->genes);
    if (rng_chance(self->random, self->rules.mutation_rate)) {
        uint32_t task = rng_below(self->random, self->batch->tasks);
        child->genes[task] = rng_below(self->random, self->batch->machines);
    }
    assess(self, child);
    return mother;
}

void breeder_replace_worse_half(breeder *self)
{
    for (int i = PARENTS; i < BREEDER_SIZE; i++)
        breed(self, PARENTS, &self->ranked[i]);
    rank(self);
}

void breeder_anneal(breeder *self, double temperature)
{
    for (int i = PARENTS; i < BREEDER_SIZE; i++) {
        individual *mother = breed(self, BREEDER_SIZE, &self->spare);
        double rise = self->spare.score - mother->score;
        if (annealing_accepts(self->random, rise, mother == self->ranked ? 0 : temperature)) {
            individual replaced = *mother;
            *mother = self->spare;
            self->spare = replaced;
        }
    }
    rank(self);
}

double breeder_fittest(const breeder *self, uint32_t *assignment)
{
    if (assignment)
        memcpy(assignment, self->ranked[0].genes, self->batch->tasks * sizeof *assignment);
    return self->ranked[0].score;
}
