/* A report data as one HTML page, which has no script and needs nothing outside itself. */
#pragma once

#include "draw/report/report_data.h"

/* What a file of that name should hold, for g_free: the page, or for NAME.svg its timeline. */
char *page_for_file(const report_data *told, const char *path);
