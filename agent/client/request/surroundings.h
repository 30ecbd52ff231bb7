/* What a task takes over from its submitter: the environment, the directory, the program, the
 * limits and the groups. */
#pragma once

#include "client/template/template.h"

#include <shoal.h>

/* A copy of the recipe with those filled in, for wire_free. NULL on error. */
Recipe *surroundings_add(Recipe recipe, const shoal_job *job, const char *const *words,
                         const template *command, GError **error);
