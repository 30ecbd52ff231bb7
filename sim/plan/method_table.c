#include "sim/plan/method_table.h"

#include "common/option_values.h"

const method plan_methods[] = {
    {"olb", METHOD_ON_ARRIVAL, plan_olb},
    {"met", METHOD_ON_ARRIVAL, plan_met},
    {"mct", METHOD_ON_ARRIVAL, plan_mct},
    {"kpb", METHOD_ON_ARRIVAL, plan_kpb},
    {"switching", METHOD_ON_ARRIVAL, plan_switching},
    {"data-mct", METHOD_ON_ARRIVAL, plan_data_mct},
    {"minmin", METHOD_BATCH, plan_minmin},
    {"maxmin", METHOD_BATCH, plan_maxmin},
    {"duplex", METHOD_BATCH, plan_duplex},
    {"greedy", METHOD_BATCH, plan_mct},
    {"sufferage", METHOD_BATCH, plan_sufferage},
    {"ga", METHOD_SEARCH, plan_ga},
    {"sa", METHOD_SEARCH, plan_sa},
    {"gsa", METHOD_SEARCH, plan_gsa},
    {"aco", METHOD_SEARCH, plan_aco},
    {"tabu", METHOD_SEARCH, plan_tabu},
    {"astar", METHOD_SEARCH, plan_astar},
    {"balance-ga", METHOD_SEARCH, plan_balance_ga},
    {"best", METHOD_SEARCH, plan_best},
    {0},
};

static const char *method_name(size_t index)
{
    return plan_methods[index].name;
}

const method *method_find(const char *name, GError **error)
{
    size_t index = 0;
    return argument_choice("method", name, method_name, &index, error) ? &plan_methods[index]
                                                                       : NULL;
}

void method_run(const method *self, const problem *batch, method_means *means, uint32_t *assignment)
{
    if (self->kind == METHOD_SEARCH)
        plan_minmin(batch, means, assignment);
    /* With one task or one machine, Min-min leaves nothing to search for. */
    if (self->kind != METHOD_SEARCH || (batch->tasks > 1 && batch->machines > 1))
        self->run(batch, means, assignment);
}

bool method_keep_shorter(const problem *batch, const uint32_t *candidate, uint32_t *assignment,
                         double *makespan)
{
    double found = problem_makespan(batch, candidate);
    if (found >= *makespan)
        return false;
    *makespan = found;
    memcpy(assignment, candidate, batch->tasks * sizeof *assignment);
    return true;
}
