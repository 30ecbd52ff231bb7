#include "cli/commands/commands.h"

const command export_command = {"export", "", "", "", .run = NULL};
