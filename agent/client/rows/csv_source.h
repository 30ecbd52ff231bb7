/* Inputs with columns: a CSV file, whose header names them, and whatever --colsep splits. */
#pragma once

#include "client/rows/row_source.h"

/* Each row is a task. With --colsep, there is a header only with --header, or if a placeholder
 * names one of its columns. NULL on error. */
source *source_of_csv(const char *path, const source_format *format, GError **error);

/* Each word is a row, which --colsep splits. NULL on error. */
source *source_of_split_words(const char *const *words, size_t count, const source_format *format,
                              GError **error);
