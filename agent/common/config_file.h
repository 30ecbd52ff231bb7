/* The optional file ~/.config/shoal/config: defaults for options, under their long names.
 *
 *     [agent]
 *     keep-for = 30d
 *
 *     [agent ada]
 *     label = gpu; fast
 *
 * A group that names this host comes before the plain one, and the command line before both. */
#pragma once

#include "common/base/error.h"

/* Fills the options' variables that are still unset, from the command's groups in the file. Paths
 * become absolute. A key that is not an option is an error. */
bool config_apply(const char *command_name, const GOptionEntry *options, GError **error);
