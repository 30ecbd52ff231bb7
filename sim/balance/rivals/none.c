/* No sharing: a task runs where it arrived. */
#include "sim/balance/rivals/rivals.h"
#include "sim/balance/rivals/stage.h"

static void play(trial *run)
{
    stage_play(run, &(stage_script){.arrive = stage_enqueue}, NULL);
}

const sim_policy rival_none = {.name = "none", .run = play};
