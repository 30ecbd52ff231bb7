/* The commands of shoal-sim. */
#pragma once

#include "common/command.h"

extern const program sim_program;
