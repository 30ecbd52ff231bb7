#include "cli/commands/commands.h"

const command report_command = {"report", "", "", "", .run = NULL};
