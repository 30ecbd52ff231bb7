/* A window on more rows than fit, with or without a selected one. */
#pragma once

#include "top/screen/row_writer.h"

/* A zeroed list is empty. */
typedef struct {
    int count;
    int rows; /* how many fit in the window */
    int top;
    int at; /* the selected row */
} list;

/* Call this before each drawing. It brings the selected row into the window. */
void list_fit(list *self, int count, int rows);

/* Like list_fit, for a list without a selection. */
void list_fit_window(list *self, int count, int rows);

/* One past the last row in the window. */
static inline int list_end(const list *self)
{
    return MIN(self->top + self->rows, self->count);
}

/* The arrows, j and k, the page keys, Space, Home and End move the selection, or else the window.
 */
void list_select(list *self, int key);
void list_scroll(list *self, int key);

/* Writes "11-20 of 100" at the end of the row, unless all rows are in the window. */
void list_tell(const list *self, row_writer *line);
