/* What to tell a user whose task has changed inputs that no --out names. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `paths` are the inputs that the task changed, and `values` is the task's row. The advice has the
 * --out options that would bring those files back from each of the job's `total` tasks. For g_free.
 */
char *changed_inputs_advise(const GPtrArray *paths, const char *const *values, uint32_t task,
                            uint32_t total);
