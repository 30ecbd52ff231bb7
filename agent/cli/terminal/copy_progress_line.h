/* Tells how far a long copy has come, in one line that is redrawn, if stderr is a terminal. */
#pragma once

#include "client/pool/client_hooks.h"

/* Starts as all zero. */
typedef struct {
    int64_t due_us;
    bool drawn;
} copy_progress_line;

void copy_progress_line_show(copy_progress_line *self, const copy_progress *copy);

/* Erases the line, and makes it ready for another copy. */
void copy_progress_line_clear(copy_progress_line *self);
