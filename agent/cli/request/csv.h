/* A CSV file as an input: its header names the columns, and each row below is a task. */
#pragma once

#include "cli/request/source.h"

/* The command's words help to tell the header from a title above it. NULL on error. */
source *source_of_csv(const char *path, char **words, GError **error);
