/* What a task takes over from its submitter: the environment, the directory and the program. */
#pragma once

#include "cli/request/options.h"
#include "cli/request/template.h"

/* A copy of the recipe with those filled in, for wire_free. NULL on error. */
Recipe *surroundings_add(Recipe recipe, const job_options *options, const template *command,
                         GError **error);
