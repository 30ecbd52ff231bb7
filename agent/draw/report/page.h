/* A chronicle as one HTML page, which has no script and needs nothing outside itself. */
#pragma once

#include "draw/report/chronicle.h"

/* What a file of that name should hold, for g_free: the page, or for NAME.svg its timeline. */
char *page_for_file(const chronicle *told, const char *path);
