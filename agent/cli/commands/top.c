#include "cli/commands/commands.h"

const command top_command = {"top", "", "", "", .run = NULL};
