/* The paths that --out names. */
#pragma once

#include "client/rows/rows.h"
#include "client/template/template.h"

/* Refuses one that could not be delivered, or that two tasks name. */
bool outputs_check(const template *paths, rows *rows, GError **error);
