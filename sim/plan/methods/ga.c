/* The genetic algorithm, genetic annealing, and Nguyen's GA for even loads. */
#include "sim/plan/methods/annealing.h"
#include "sim/plan/methods/breeder.h"
#include "sim/plan/numbers.h"

#define CHILDREN (BREEDER_SIZE / 2.0)

/* The first temperature of genetic annealing, as a share of the makespan. */
#define WARMTH 0.001

static double latest(const double *loads, uint32_t machines)
{
    return loads[numbers_highest(loads, machines)];
}

static const breeder_rules makespan_rules = {0.6, 0.4, latest};

/* The cap matters to even loads, which are most easily had by running tasks where they are slow. */
static void evolve(const problem *batch, breeder_rules rules, method_means *means,
                   uint32_t *assignment)
{
    double longest = problem_makespan(batch, assignment);
    g_autoptr(breeder) stock = breeder_new(batch, rules, &means->random, assignment, longest);
    while (budget_spend(&means->allowed, CHILDREN))
        breeder_replace_worse_half(stock);
    breeder_fittest(stock, assignment);
}

void plan_ga(const problem *batch, method_means *means, uint32_t *assignment)
{
    evolve(batch, makespan_rules, means, assignment);
}

void plan_balance_ga(const problem *batch, method_means *means, uint32_t *assignment)
{
    evolve(batch, breeder_balance_rules, means, assignment);
}

void plan_gsa(const problem *batch, method_means *means, uint32_t *assignment)
{
    g_autoptr(breeder) stock =
        breeder_new(batch, makespan_rules, &means->random, assignment, INFINITY);
    double start = WARMTH * breeder_fittest(stock, NULL);
    while (budget_spend(&means->allowed, CHILDREN))
        breeder_anneal(stock, annealing_temperature(start, budget_progress(&means->allowed)));
    breeder_fittest(stock, assignment);
}
