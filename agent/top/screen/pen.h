/* Writes along one row of the screen, and never past its end. All text goes through here, and is
 * made printable on the way: nothing that it holds can steer the terminal. */
#pragma once

#include "top/screen/terminal.h"

typedef struct {
    int row;
    int column;
    int end;
} pen;

/* Within the margins, which are one column each. The left one is for pen_lead's pointer. */
pen pen_at(int row);

static inline int pen_room(const pen *self)
{
    return MAX(self->end - self->column, 0);
}

/* Text that is cut short ends with an ellipsis. */
void pen_write(pen *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Against the end of the row, which then ends before it. */
void pen_write_last(pen *self, ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A table's cell and the gap after it. As in printf, a negative width aligns it left, and a width
 * of 0 leaves it out. */
void pen_cell(pen *self, int width, ink ink, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* The columns that any text would take, at most. */
int pen_measure(const char *text);

/* Between cells: it is less on a narrow screen. */
int pen_gap(void);

void pen_repeat(pen *self, ink ink, wchar_t glyph, int count);

/* A cell that holds a bar. Any share above 0 shows, and only 1 fills it. */
void pen_bar(pen *self, int width, ink ink, double share);

/* A row's first cell, which shows whether the row is selected. */
void pen_lead(pen *self, int width, bool selected, const char *text);
