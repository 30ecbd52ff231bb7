/* For commands that are programs of their own, so that no other pays to load their libraries. */
#pragma once

#include "common/base/error.h"

/* Replaces this process with that helper, given the command's words. Returns only on error. */
bool exec_helper(const char *name, char **argv, GError **error);
