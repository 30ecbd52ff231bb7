/* A population of assignments, for the genetic methods. Parents are drawn by roulette on their
 * rank, crossed by a mask, and mutated in one gene. */
#pragma once

#include "sim/plan/method.h"

#define BREEDER_SIZE 100

typedef struct {
    double crossover_rate;
    double mutation_rate;
    /* Lower is better. `loads` are the finishing times of the machines. */
    double (*score)(const double *loads, uint32_t machines);
} breeder_rules;

typedef struct breeder breeder;

/* Starts from copies of `ancestor`, or from random assignments if it is NULL. An assignment whose
 * makespan passes `longest` scores worse than any that does not. */
breeder *breeder_new(const problem *batch, breeder_rules rules, rng *random,
                     const uint32_t *ancestor, double longest);
void breeder_destroy(breeder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(breeder, breeder_destroy)

/* A generation, in which children of the better half replace the worse half. */
void breeder_replace_worse_half(breeder *self);

/* A generation, in which as many children each replace their mother if annealing accepts them.
 * The fittest yields only to its equal or better. */
void breeder_anneal(breeder *self, double temperature);

/* Copies the fittest assignment, unless `assignment` is NULL, and returns its score. */
double breeder_fittest(const breeder *self, uint32_t *assignment);

/* Nguyen's rates, and the standard deviation of the loads. */
extern const breeder_rules breeder_balance_rules;
