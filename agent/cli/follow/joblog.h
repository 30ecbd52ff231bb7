/* A line for each result, in the columns of GNU parallel's --joblog. */
#pragma once

#include "common/base/error.h"

#include <control.pb-c.h>
#include <stdio.h>

#define JOBLOG_OPTION(variable)                                         \
    {                                                                   \
        "joblog", 0, 0, G_OPTION_ARG_FILENAME, variable,                \
            "Log each task as GNU parallel does; +FILE appends", "FILE" \
    }

/* With a NULL `option`, sets *file to NULL. */
bool joblog_open(const char *option, FILE **file, GError **error);
void joblog_write(FILE *file, const CommandSpec *command_spec, const Result *result,
                  ProtobufCBinaryData row);

/* Takes NULL. Leaves an earlier error as it is. */
void joblog_close(FILE *file, GError **error);
