/* Reads tasks' output, byte for byte, from their results, their keepers or their runners. */
#pragma once

#include "client/pool/client.h"

typedef struct {
    uint32_t task;
    ProtobufCBinaryData row; /* empty unless rows were asked for and the task has ended */
    Stream stream;
    uint64_t offset;           /* in the attempt's stream */
    ProtobufCBinaryData bytes; /* never empty */
} output_piece;

typedef bool (*output_handler)(void *data, const output_piece *piece, GError **error);

typedef struct {
    client *agent;
    const JobRef *job;
    const bool *streams; /* whether to read stdout, and stderr */
    output_handler on_output;
    void *data;

    /* Private: how much output has been passed on from an attempt that was still running. */
    uint64_t live_trace;
    uint64_t live_bytes[2];
} output_reader;

bool output_reader_take_result(output_reader *self, const Result *result, ProtobufCBinaryData row,
                               GError **error);

/* Passes on the new output of a task that is running at `runner`. output_reader_take_result later
 * continues from the same point. */
bool output_reader_peek(output_reader *self, uint64_t runner, uint32_t task, GError **error);
