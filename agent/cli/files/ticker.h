/* Tells how far a long copy has come, in one line that is redrawn, if stderr is a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Set the first two. */
typedef struct {
    const char *doing;
    uint64_t total_bytes;
    int64_t due_us;
    bool drawn;
} ticker;

void ticker_show(ticker *self, uint64_t done_bytes);

/* Erases the line. */
void ticker_clear(ticker *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ticker, ticker_clear)
