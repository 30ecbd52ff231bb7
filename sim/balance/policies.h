/* The ways of balancing that the simulator can try. */
#pragma once

#include "sim/balance/model/sim_policy.h"

/* Ends with NULL. */
extern const sim_policy *const sim_policies[];

const sim_policy *sim_policy_named(const char *name, GError **error);
