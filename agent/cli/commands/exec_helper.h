/* Runs commands that are programs of their own, so that no other command pays to load their
 * libraries. */
#pragma once

#include "common/base/error.h"

/* Replaces this process with the helper program `name`, given the command's words. Returns only on
 * error. */
bool exec_helper(const char *name, char **argv, GError **error);
