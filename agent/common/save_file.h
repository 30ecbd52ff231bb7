/* Files that a command was asked to write. They are written in place, so a link or /dev/stdout
 * stays what it is. */
#pragma once

#include "common/base/error.h"

#include <stdio.h>

/* "-" is stdout. NULL on error. */
FILE *save_begin(const char *path, GError **error);

/* Closes the file. False if anything could not be written. */
bool save_end(FILE *file, const char *path, GError **error);

/* Begins, writes and ends the file, unless `path` is NULL. Frees the text. */
bool save_text(const char *path, char *text, GError **error);
