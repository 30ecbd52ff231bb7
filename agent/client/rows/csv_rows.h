/* Classifies a row of a CSV file: the header, a comment, a task, or something that only the file's
 * author could tell from a task. */
#pragma once

#include "client/rows/row_source.h"
#include "common/csv_reader.h"

/* The row's width without the empty cells at its end, which spreadsheets add. */
size_t csv_filled_width(const csv_row *row);

/* Whether some placeholder uses one of the row's cells as a name. */
bool csv_row_is_named(const csv_row *row, const source_format *format);

/* Whether the row starts with #, and could not be a row of a table of that width. */
bool csv_row_is_comment(const csv_row *row, size_t width);

/* These two return why the row may be no task, or NULL. `header` may be NULL. */
const char *csv_doubt_first_row(const csv_row *first, const csv_row *later);
const char *csv_doubt_row(const csv_row *row, const csv_row *first, const csv_row *header);

/* Whether the cell is a number with a decimal comma or with commas between thousands. Most programs
 * would read such a number only up to the comma. */
bool csv_cell_has_comma_in_number(const char *cell);
