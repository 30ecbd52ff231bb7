/* What a task takes over from its submitter: the environment, the directory, the program, the
 * limits and the groups. */
#pragma once

#include "cli/request/options.h"
#include "cli/request/template.h"

/* A copy of the recipe with those filled in, for wire_free. NULL on error. */
Recipe *surroundings_add(Recipe recipe, const job_options *options, char **words,
                         const template *command, GError **error);
