#include "client/follow/output_reader.h"

#include "core/base/task_result.h"

static bool pass_on(const output_reader *self, output_piece piece, GError **error)
{
    return !piece.bytes.len || self->on_output(self->data, &piece, error);
}

static bool read_file(const output_reader *self, const Result *result, output_piece piece,
                      GError **error)
{
    OutputBlob blob = result_blob(result, self->job->log, self->job->job);
    ReadBytes read = READ_BYTES__INIT;
    read.blob = &blob;
    read.stream = piece.stream;
    for (read.offset = piece.offset; read.offset < blob_stream_bytes(&blob, read.stream);) {
        wire_auto Answer *chunk =
            client_ask(self->agent, (target){.log = blob.log}, &read, 2 * MINUTE, error);
        if (!chunk)
            return false;
        piece.offset = read.offset;
        piece.bytes = chunk->read->data;
        if (!pass_on(self, piece, error))
            return false;
        if (!chunk->read->data.len || client_interrupted(self->agent))
            return fail(error, "the output of task %s.%u is cut short", self->job->id,
                        result->task);
        read.offset += chunk->read->data.len;
    }
    return true;
}

bool output_reader_take_result(output_reader *self, const Result *result, ProtobufCBinaryData row,
                               GError **error)
{
    for (int stream = 0; stream < 2; stream++) {
        const Output *output = stream ? result->err : result->out;
        uint64_t from = result->trace == self->live_trace ? self->live_bytes[stream] : 0;
        if (!self->streams[stream])
            continue;
        output_piece rest = {
            .task = result->task, .row = row, .stream = (Stream)stream, .offset = from};
        if (from < output->data.len)
            rest.bytes = (ProtobufCBinaryData){.len = output->data.len - from,
                                               .data = output->data.data + from};
        if (output->file_bytes ? !read_file(self, result, rest, error)
                               : !pass_on(self, rest, error))
            return false;
    }
    return true;
}

bool output_reader_peek(output_reader *self, uint64_t runner, uint32_t task, GError **error)
{
    PeekOutput peek = PEEK_OUTPUT__INIT;
    peek.job = self->job->job;
    peek.task = task;
    for (int stream = 0; stream < 2; stream++) {
        peek.err = stream;
        peek.offset = self->live_bytes[stream];
        wire_auto Answer *answer =
            self->streams[stream]
                ? client_ask(self->agent, (target){.agent = runner}, &peek, 0, NULL)
                : NULL;
        if (!answer || !answer->peeked->trace)
            continue;
        if (answer->peeked->trace !=
            self->live_trace) { /* another attempt, whose output starts anew */
            self->live_trace = answer->peeked->trace;
            self->live_bytes[0] = self->live_bytes[1] = 0;
        }
        if (peek.offset != self->live_bytes[stream])
            continue;
        self->live_bytes[stream] += answer->peeked->data.len;
        output_piece piece = {.task = task,
                              .stream = (Stream)stream,
                              .offset = peek.offset,
                              .bytes = answer->peeked->data};
        if (!pass_on(self, piece, error))
            return false;
    }
    return true;
}
