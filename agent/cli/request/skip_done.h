/* --skip-done: rows are matched by their values, wherever they stand. */
#pragma once

#include "cli/client/client.h"
#include "cli/request/rows.h"

/* Drops the rows that succeeded in any of the named jobs, which must be of that kind. */
bool skip_done(client *agent, char **jobs, uint64_t kind, rows *rows, GError **error);
