/* Scenarios and studies in a line, for the tests of balancing. */
#pragma once

#include "sim/balance/model/scenario_parameters.h"
#include "sim/balance/policy_study.h"
#include "tests/support/suite.h"

#include <math.h>

/* A named scenario with changes, as in "agents 4 load 0.5". */
static inline scenario scenario_with(const char *name, const char *changes)
{
    scenario made;
    ck_assert(scenario_named(&made, name, NULL));
    g_auto(GStrv) words = g_strsplit(changes, " ", -1);
    for (char **word = words; *word; word += 2)
        ck_assert_msg(parameter_set(&made, word[0], word[1], NULL), "bad %s", word[0]);
    return made;
}

/* Not yet run. `setting` may be NULL, to search. */
static inline study study_of(const scenario *tried, const char *name, const double *setting,
                             uint32_t seeds)
{
    study made = {.scenario = tried,
                  .policy = *sim_policy_named(name, NULL),
                  .first_seed = 1,
                  .seeds = seeds,
                  .tuning = POLICY_DEFAULT};
    if (setting) {
        made.policy.settings = setting;
        made.policy.setting_count = 1;
    }
    return made;
}

static inline double mean_response_s(study wanted)
{
    study_run(&wanted, 1);
    return wanted.result.values[METRIC_MEAN_RESPONSE].mean;
}
