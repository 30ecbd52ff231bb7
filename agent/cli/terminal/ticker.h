/* Tells how far a long copy has come, in one line that is redrawn, if stderr is a terminal. */
#pragma once

#include "client/pool/hooks.h"

/* Starts as all zero. */
typedef struct {
    int64_t due_us;
    bool drawn;
} ticker;

void ticker_show(ticker *self, const copy_progress *copy);

/* Erases the line, and makes the ticker ready for another copy. */
void ticker_clear(ticker *self);
