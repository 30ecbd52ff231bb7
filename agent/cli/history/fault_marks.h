/* Faults to mark on a report, from a file with one a line: FROM TO AGENT WHAT. The times are
 * seconds since 1970; TO is "-" if the fault was never mended, and AGENT is "-" for all. */
#pragma once

#include "common/base/error.h"

typedef struct {
    double from_at_s, to_at_s;
    char *agent; /* NULL for all */
    char *what;
} mark;

/* Returns an array of `mark`, which is empty if `path` is NULL; NULL on error. */
GArray *marks_load(const char *path, GError **error);
