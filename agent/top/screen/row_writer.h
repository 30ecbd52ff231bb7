/* Writes along one row of the screen, and never past its end. All text goes through here, and is
 * made printable on the way: nothing that it holds can steer the terminal. */
#pragma once

#include "top/screen/terminal.h"

typedef struct {
    int row;
    int column;
    int end;
} row_writer;

/* Within the margins, which are one column each. The left one is for row_writer_lead's pointer. */
row_writer row_writer_at(int row);

static inline int row_writer_room(const row_writer *self)
{
    return MAX(self->end - self->column, 0);
}

/* Text that is cut short ends with an ellipsis. */
void row_writer_write(row_writer *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Against the end of the row, which then ends before it. */
void row_writer_write_last(row_writer *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A table's cell and the gap after it. As in printf, a negative width aligns it left, and a width
 * of 0 leaves it out. */
void row_writer_cell(row_writer *self, int width, ink ink, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The columns that any text would take, at most. */
int row_writer_measure(const char *text);

/* Between cells: it is less on a narrow screen. */
int row_writer_gap(void);

void row_writer_repeat(row_writer *self, ink ink, wchar_t glyph, int count);

/* A cell that holds a bar. Any share above 0 shows, and only 1 fills it. */
void row_writer_bar(row_writer *self, int width, ink ink, double share);

/* A row's first cell, which shows whether the row is selected. */
void row_writer_lead(row_writer *self, int width, bool selected, const char *text);
