/* The table of planning methods. */
#pragma once

#include "core/base/rng.h"
#include "sim/plan/scheduling_problem.h"
#include "sim/plan/search_budget.h"

/* What a method may use besides the problem. */
typedef struct {
    rng random;
    budget allowed;
    double kpb_percent;
} method_means;

/* Fills in the assignment. */
typedef void method_function(const problem *batch, method_means *means, uint32_t *assignment);

typedef enum {
    METHOD_ON_ARRIVAL, /* sees one task at a time, in order of arrival */
    METHOD_BATCH,      /* sees a batch of tasks that have all arrived */
    METHOD_SEARCH,     /* the same, and improves on Min-min's assignment, which it is handed */
} method_kind;

typedef struct {
    const char *name;
    method_kind kind;
    method_function *run;
} method;

/* Ends with a NULL name. */
extern const method plan_methods[];

/* NULL on error, which lists the names. */
const method *method_find(const char *name, GError **error);

/* Plans the whole problem at once. Only a method that works on arrival heeds arrivals. */
void method_run(const method *self, const problem *batch, method_means *means,
                uint32_t *assignment);

method_function plan_olb, plan_met, plan_mct, plan_kpb, plan_switching, plan_data_mct;
method_function plan_minmin, plan_maxmin, plan_duplex, plan_sufferage;
method_function plan_ga, plan_sa, plan_gsa, plan_aco, plan_tabu, plan_astar, plan_balance_ga;
method_function plan_best;

/* Copies the candidate over the assignment if it is shorter than *makespan, which it updates. */
bool method_keep_shorter(const problem *batch, const uint32_t *candidate, uint32_t *assignment,
                         double *makespan);
