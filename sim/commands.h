/* The commands of shoal-sim. */
#pragma once

#include "common/subcommands.h"

extern const program sim_program;

extern const command sim_run_command;
extern const command sim_compare_command;
extern const command sim_what_if_command;
extern const command sim_lee_command;
extern const command sim_search_command;
extern const command sim_workload_command;
extern const command sim_faults_command;
extern const command sim_plan_command;
extern const command sim_balance_ga_command;
extern const command sim_data_mct_command;
extern const command sim_consolidate_command;
