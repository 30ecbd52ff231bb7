/* The user's own programs among the words of a command. Each task notes which version of them it
 * found. */
#pragma once

#include <glib.h>

/* `program` is the path of the command's first word, or NULL. Relative paths are sought in
 * `directory`. For g_strfreev. */
GStrv scripts_named_by(const char *const *command, const char *program, const char *directory);
