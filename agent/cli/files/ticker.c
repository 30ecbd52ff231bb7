#include "cli/files/ticker.h"

#include "cli/follow/progress.h"
#include "common/clock.h"

#include <stdio.h>

#define FIRST_US (300 * MS)
#define REDRAW_US (100 * MS)

void ticker_show(ticker *self, uint64_t done_bytes)
{
    int64_t now_us = clock_now_us();
    self->due_us = self->due_us ? self->due_us : now_us + FIRST_US;
    if (now_us < self->due_us)
        return;
    self->due_us = now_us + REDRAW_US;
    self->drawn = progress_has_terminal();
    g_autofree char *done = g_format_size(MIN(done_bytes, self->total_bytes));
    g_autofree char *total = g_format_size(self->total_bytes);
    if (self->drawn)
        fprintf(stderr, "\r%s: %s of %s\033[K", self->doing, done, total);
}

void ticker_clear(ticker *self)
{
    if (self->drawn)
        fputs("\r\033[K", stderr);
    self->drawn = false;
}
