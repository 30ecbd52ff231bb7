/* Reads a job's results as they come, for `run`, `wait` and `logs`. It rides out restarts of the
 * agent and changes of home, since each call says where it left off. */
#pragma once

#include "cli/follow/printer.h"

typedef struct {
    printer printer;
    bool until_over;      /* else only the results so far */
    bool until_delivered; /* and it delivers the files itself, if their directory is here */
    bool until_sampled;   /* or until only the tasks that a sample holds back are left */
    bool keep_order;
    bool only_failed;
    bool live;     /* in order, print the next task's output while it runs */
    uint32_t task; /* 0 for all */
    FILE *joblog;
} following;

/* Returns the job as it last stood, for wire_free; NULL on error. */
JobStatus *follow(following *self, GError **error);

#define KEEP_ORDER_OPTION(variable)                         \
    {                                                       \
        "keep-order", 'k', 0, G_OPTION_ARG_NONE, variable,  \
            "Print output in the order of the inputs", NULL \
    }

#define TAG_OPTION(variable)                                                                     \
    {                                                                                            \
        "tag", 0, 0, G_OPTION_ARG_NONE, variable, "Start each line with its task's values", NULL \
    }
