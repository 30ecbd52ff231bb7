#include "sim/balance/policies.h"

#include "common/option_values.h"
#include "sim/balance/hosted/core_policies.h"
#include "sim/balance/rivals/rivals.h"

const sim_policy *const sim_policies[] = {
    &rival_none,    &rival_random, &rival_two_choices, &rival_sparrow,   &rival_stealing,
    &rival_central, &rival_oracle, &hosted_paper,      &hosted_adaptive, &hosted_blind,
    NULL,
};

static const char *policy_name(size_t index)
{
    return sim_policies[index] ? sim_policies[index]->name : NULL;
}

const sim_policy *sim_policy_named(const char *name, GError **error)
{
    size_t index = 0;
    return argument_choice("policy", name, policy_name, &index, error) ? sim_policies[index] : NULL;
}
