/* Prints tasks' output, byte for byte. */
#pragma once

#include "cli/terminal/progress_bar.h"
#include "client/follow/follow_results.h"

#include <stdio.h>

typedef struct {
    FILE *to[2]; /* for stdout and for stderr; NULL leaves one out */
    bool tag;    /* each line starts with its task's values and a tab */
    bool shows_progress;
    FILE *joblog; /* may be NULL */

    /* Private. */
    progress *bar;
    const CommandSpec *command_spec;
    bool mid_line[2];
} printer;

/* Does what `follow` does, with callbacks that print. */
JobStatus *printer_follow(printer self, following watcher, GError **error);

#define KEEP_ORDER_OPTION(variable)                         \
    {                                                       \
        "keep-order", 'k', 0, G_OPTION_ARG_NONE, variable,  \
            "Print output in the order of the inputs", NULL \
    }

#define TAG_OPTION(variable)                                                                     \
    {                                                                                            \
        "tag", 0, 0, G_OPTION_ARG_NONE, variable, "Start each line with its task's values", NULL \
    }
