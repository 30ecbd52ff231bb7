/* A report as one HTML page, which has no script and needs nothing outside itself. */
#pragma once

#include "draw/report/report_data.h"

/* Returns what the file `path` should hold, for g_free: the page, or for NAME.svg only the
 * timeline. */
char *page_for_file(const report_data *report, const char *path);
