/* No sharing: a task runs where it arrived. */
#include "sim/balance/rivals/rival_harness.h"
#include "sim/balance/rivals/rivals.h"

static void play(trial *run)
{
    rival_harness_play(run, &(rival_harness_script){.arrive = rival_harness_enqueue}, NULL);
}

const sim_policy rival_none = {.name = "none", .run = play};
