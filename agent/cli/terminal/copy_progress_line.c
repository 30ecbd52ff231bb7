#include "cli/terminal/copy_progress_line.h"

#include "cli/terminal/progress_bar.h"
#include "common/clock.h"

#include <stdio.h>

#define FIRST_US (300 * MS)
#define REDRAW_US (100 * MS)

void copy_progress_line_show(copy_progress_line *self, const copy_progress *copy)
{
    int64_t now_us = clock_now_us();
    self->due_us = self->due_us ? self->due_us : now_us + FIRST_US;
    if (now_us < self->due_us)
        return;
    self->due_us = now_us + REDRAW_US;
    self->drawn = progress_has_terminal();
    g_autofree char *done = g_format_size(MIN(copy->done_bytes, copy->total_bytes));
    g_autofree char *total = g_format_size(copy->total_bytes);
    if (self->drawn)
        fprintf(stderr, "\r%s: %s of %s\033[K", copy->doing, done, total);
}

void copy_progress_line_clear(copy_progress_line *self)
{
    if (self->drawn)
        fputs("\r\033[K", stderr);
    *self = (copy_progress_line){0};
}
