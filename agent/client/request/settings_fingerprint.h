/* What decides a task's work, besides its command, its values and its files. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>

/* The value for CommandSpec.settings, from a command spec that is otherwise complete. The
 * fingerprint covers the outputs, the variables that `env_options` set or that the command
 * mentions, the exported functions that the command may call, and the paths of the program and of
 * the active conda or virtual environment. The rest of the environment differs from one login to
 * the next, and is left out. */
uint64_t settings_fingerprint(const CommandSpec *command_spec, const char *const *env_options,
                              const char *const *command);
