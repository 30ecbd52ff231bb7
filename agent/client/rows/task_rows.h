/* A job's rows: the product of its sources, in which the last varies fastest. */
#pragma once

#include "client/rows/row_source.h"
#include "client/template/placeholder.h"

typedef struct rows rows;

rows *rows_new(void);
void rows_destroy(rows *self);

/* Takes the source. False if that is NULL, so that it can be called on a constructor's result. */
bool rows_add(rows *self, source *added);

/* Adds the lines of a file, which --colsep may split. "-" is stdin. */
bool rows_add_file(rows *self, const char *path, const source_format *format, GError **error);

/* Adds a list of values, which --colsep may split. */
bool rows_add_values(rows *self, const char *const *words, const source_format *format,
                     GError **error);

/* Makes the last source advance with the one before it. */
bool rows_pair_last(rows *self, GError **error);

/* Borrowed. */
columns rows_columns(const rows *self);

/* Checks the limits, and goes to the first row. With no source there is one, of no values. */
bool rows_start(rows *self, GError **error);
uint32_t rows_count(const rows *self);
uint32_t rows_longest_bytes(const rows *self);

/* Appends the next row's NUL-terminated values. */
void rows_next(rows *self, GString *row);

/* Goes through them all, unless `visit` fails, and starts again. */
typedef bool (*row_visitor)(void *data, const char *const *values, uint32_t task, GError **error);
bool rows_visit(rows *self, row_visitor visit, void *data, GError **error);

/* Keeps only the rows that `keep` accepts, and starts again. */
bool rows_filter(rows *self, bool (*keep)(void *data, ProtobufCBinaryData row), void *data,
                 GError **error);
