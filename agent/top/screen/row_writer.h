/* Writes along one row of the screen, and never past its end. All text goes through here, and is
 * made printable on the way: nothing in the text can steer the terminal. */
#pragma once

#include "top/screen/terminal.h"

typedef struct {
    int row;
    int column;
    int end;
} row_writer;

/* A writer for the row within its margins, which are one column each. The left margin is for
 * row_writer_lead's pointer. */
row_writer row_writer_at(int row);

static inline int row_writer_room(const row_writer *self)
{
    return MAX(self->end - self->column, 0);
}

/* Text that is cut short ends with an ellipsis. */
void row_writer_write(row_writer *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Writes against the end of the row, and moves the row's end to before the text. */
void row_writer_write_last(row_writer *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A table's cell and the gap after it. As in printf, a negative width aligns the text left, and a
 * width of 0 leaves the cell out. */
void row_writer_cell(row_writer *self, int width, ink ink, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The columns that any text would take, at most. */
int row_writer_measure(const char *text);

/* The gap between cells, which is smaller on a narrow screen. */
int row_writer_gap(void);

void row_writer_repeat(row_writer *self, ink ink, wchar_t glyph, int count);

/* A cell that holds a bar. Any share above 0 shows, and only 1 fills the bar. */
void row_writer_bar(row_writer *self, int width, ink ink, double share);

/* A row's first cell, which shows whether the row is selected. */
void row_writer_lead(row_writer *self, int width, bool selected, const char *text);
