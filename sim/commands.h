/* The commands of shoal-sim. */
#pragma once

#include "common/command.h"

extern const program sim_program;

extern const command sim_run_command;
extern const command sim_compare_command;
extern const command sim_lee_command;
extern const command sim_faults_command;
