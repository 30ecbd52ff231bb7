/* What a task takes over from its submitter: the environment, the directory, the program, the
 * limits and the groups. */
#pragma once

#include "client/template/command_template.h"

#include <shoal.h>

/* A copy of the command spec with those things filled in, for wire_free. NULL on error. */
CommandSpec *submitter_environment_add(CommandSpec command_spec, const shoal_job *job,
                                       const char *const *words, const template *command,
                                       GError **error);
