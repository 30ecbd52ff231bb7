#include "sim/commands.h"

static const command *const commands[] = {
    &sim_run_command,        &sim_compare_command,  &sim_what_if_command,     &sim_lee_command,
    &sim_search_command,     &sim_workload_command, &sim_faults_command,      &sim_plan_command,
    &sim_balance_ga_command, &sim_data_mct_command, &sim_consolidate_command, NULL,
};

const program sim_program = {
    .name = "shoal-sim",
    .summary = "Simulate pools of Shoal agents, and plan batches offline.",
    .examples = "  shoal-sim run --scenario hotspot --policy sparrow\n"
                "  shoal-sim compare\n"
                "  shoal-sim faults --runs 1000\n"
                "  shoal-sim plan times.csv --method all\n",
    .commands = commands,
};
