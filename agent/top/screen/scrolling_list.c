#include "top/screen/scrolling_list.h"

static int within(int position, int last)
{
    return MAX(MIN(position, last), 0);
}

void list_fit_window(list *self, int count, int rows)
{
    self->count = count;
    self->rows = MAX(rows, 1);
    self->top = within(self->top, count - self->rows);
}

void list_fit(list *self, int count, int rows)
{
    list_fit_window(self, count, rows);
    self->at = within(self->at, count - 1);
    self->top = CLAMP(self->top, self->at - self->rows + 1, self->at);
}

static int stride(const list *self, int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -self->rows;
    case KEY_NPAGE:
    case ' ':
        return self->rows;
    case KEY_HOME:
    case 'g':
        return -self->count;
    case KEY_END:
    case 'G':
        return self->count;
    default:
        return 0;
    }
}

void list_select(list *self, int key)
{
    self->at = within(self->at + stride(self, key), self->count - 1);
}

void list_scroll(list *self, int key)
{
    self->top = within(self->top + stride(self, key), self->count - self->rows);
}

void list_tell(const list *self, row_writer *line)
{
    if (self->count > self->rows)
        row_writer_write_last(line, INK_FAINT, "%d-%d of %d", self->top + 1, list_end(self),
                              self->count);
}
