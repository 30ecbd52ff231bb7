#include "sim/commands.h"

static const command *const commands[] = {
    NULL,
};

const program sim_program = {
    .name = "shoal-sim",
    .summary = "Simulate pools of Shoal agents, and plan batches offline.",
    .examples = "",
    .commands = commands,
};
