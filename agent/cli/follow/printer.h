/* Prints tasks' output, byte for byte. */
#pragma once

#include "cli/client/client.h"
#include "cli/follow/progress.h"

#include <stdio.h>

typedef struct {
    client *agent;
    const JobRef *job;
    FILE *to[2]; /* for stdout and for stderr; NULL leaves one out */
    bool tag;    /* each line starts with its task's values and a tab */
    progress *bar;

    /* Private: what has been printed of an attempt that still ran. */
    uint64_t live_trace;
    uint64_t live_bytes[2];
    bool mid_line[2];
} printer;

bool printer_result(printer *self, const Result *result, ProtobufCBinaryData row, GError **error);

/* Prints what is new from a task that runs there. Its result will go on from that. */
bool printer_peek(printer *self, uint64_t runner, uint32_t task, GError **error);

bool printer_flush(printer *self, GError **error);
