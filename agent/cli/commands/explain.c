#include "cli/commands/commands.h"

const command explain_command = {"explain", "", "", "", .run = NULL};
