/* The paths that --out names. */
#pragma once

#include "cli/request/rows.h"
#include "cli/request/template.h"

/* Refuses one that could not be delivered, or that two tasks name. */
bool outputs_check(const template *paths, rows *rows, GError **error);
