/* Other ways to balance, for comparison. Unlike Shoal they know every agent's true speed at every
 * moment. Like Shoal they do not know a task's size. */
#pragma once

#include "sim/balance/model/sim_policy.h"

extern const sim_policy rival_none;
extern const sim_policy rival_random;
extern const sim_policy rival_two_choices;
extern const sim_policy rival_sparrow;
extern const sim_policy rival_stealing;
extern const sim_policy rival_central;
extern const sim_policy rival_oracle;
