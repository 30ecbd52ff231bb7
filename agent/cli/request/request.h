/* From the command line of `run` or `submit` to a job in the pool. */
#pragma once

#include "cli/client/client.h"
#include "cli/files/shipment.h"
#include "cli/request/options.h"
#include "cli/request/rows.h"

#define REQUEST_OPERANDS "[--] COMMAND [::: VALUE...] [:::: FILE...]"

#define REQUEST_HELP                                                                              \
    "Several words are an exact argument vector. One word is a bash script, with no pipefail, "   \
    "so\n"                                                                                        \
    "a pipeline has the status of its last command. In both forms, {} is the value, and {1} or\n" \
    "{column} one of several; {.} {/} {//} {/.} are parts of a path, and {#} is the task's\n"     \
    "number. With no placeholder the values are appended. With a placeholder and no input, "      \
    "stdin\n"                                                                                     \
    "has the values. With no command, each value is a script.\n\n"                                \
    "With --in or --out, no disk need be shared: each task runs in a directory of its own, "      \
    "which\n"                                                                                     \
    "holds its inputs, and what it makes comes back here. Their paths take placeholders too.\n\n"

/* Zero is empty. */
typedef struct {
    job_options options;
    rows *rows;
    shipment *inputs; /* NULL unless files travel, or a sample needs their sizes */
    Plan *plan;
    Recipe *recipe;
    client *agent; /* once one has been needed */
    bool read_stdin;
    char *joblog;            /* the option of `run`, if it was given */
    GHashTable *ignored;     /* files that are no part of the work; see input_version.h */
    GPtrArray *skipped_from; /* these two are of JobRef, and go in the recipe and the plan */
    GPtrArray *relies_on;
} request;

void request_clear(request *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request, request_clear)

/* Reads and checks everything. `more` are the command's own options. There may be no rows. */
bool request_read(request *self, const command *command, char **argv, const GOptionEntry *more,
                  GError **error);

/* For --dry-run. */
void request_print(request *self);

/* Starts an agent if none is up. */
bool request_connect(request *self, GError **error);

/* Returns once the job and its inputs are durable. For wire_free; NULL on error. */
JobStatus *request_submit(request *self, GError **error);
