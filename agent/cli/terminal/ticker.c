#include "cli/terminal/ticker.h"

#include "cli/terminal/progress.h"
#include "common/clock.h"

#include <stdio.h>

#define FIRST_US (300 * MS)
#define REDRAW_US (100 * MS)

void ticker_show(ticker *self, const copy_progress *copy)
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

void ticker_clear(ticker *self)
{
    if (self->drawn)
        fputs("\r\033[K", stderr);
    *self = (ticker){0};
}
