/* The variables that a task finds. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <warden.pb-c.h>

/* The variables that are the same for all the job's tasks on this machine. For g_strfreev. */
GStrv task_environment_shared(const CommandSpec *command_spec, const Start *first,
                              const char *agent_name, const char *mark, const char *directory);

/* The variables of one task, as NAME=value. The array frees the strings. */
GPtrArray *task_environment_own(const CommandSpec *command_spec, const Start *start,
                                const char *const *values);
