#include "cli/follow/printer.h"

#include "common/expand.h"
#include "core/base/result.h"

#include <unistd.h>

static bool check(FILE *to, GError **error)
{
    return !ferror(to) || fail_errno(error, "cannot write the output");
}

bool printer_flush(printer *self, GError **error)
{
    fflush(stdout);
    progress_hold_back(self->bar,
                       self->mid_line[1] || (self->mid_line[0] && isatty(STDOUT_FILENO)));
    return check(stdout, error);
}

static bool write_bytes(printer *self, int stream, ProtobufCBinaryData bytes, const char *tag,
                        GError **error)
{
    FILE *to = self->to[stream];
    if (!bytes.len)
        return true;
    progress_hide(self->bar);
    if (to == stderr)
        fflush(stdout);
    for (const uint8_t *at = bytes.data, *end = at + bytes.len; at < end;) {
        const uint8_t *newline = tag ? memchr(at, '\n', (size_t)(end - at)) : NULL;
        size_t length = (size_t)((newline ? newline + 1 : end) - at);
        if (tag && !self->mid_line[stream])
            fprintf(to, "%s\t", tag);
        fwrite(at, 1, length, to);
        at += length;
        self->mid_line[stream] = at[-1] != '\n';
    }
    return check(to, error);
}

static bool write_file(printer *self, int stream, const Result *result, uint64_t from,
                       const char *tag, GError **error)
{
    Blob blob = result_blob(result, self->job->log, self->job->job);
    Read read = READ__INIT;
    read.blob = &blob;
    read.stream = (Stream)stream;
    for (read.offset = from; read.offset < blob_stream_bytes(&blob, read.stream);) {
        wire_auto Answer *chunk =
            client_ask(self->agent, (target){.log = blob.log}, &read, 2 * MINUTE, error);
        if (!chunk || !write_bytes(self, stream, chunk->data, tag, error))
            return false;
        if (!chunk->data.len || client_interrupted)
            return fail(error, "the output of task %s.%u is cut short", self->job->id,
                        result->task);
        read.offset += chunk->data.len;
    }
    return true;
}

bool printer_result(printer *self, const Result *result, ProtobufCBinaryData row, GError **error)
{
    g_autofree const char **values = self->tag ? row_values(row) : NULL;
    g_autofree char *tag = self->tag ? g_strjoinv(" ", (char **)values) : NULL;
    for (int stream = 0; stream < 2; stream++) {
        const Output *output = stream ? result->err : result->out;
        uint64_t from = result->trace == self->live_trace ? self->live_bytes[stream] : 0;
        if (!self->to[stream])
            continue;
        self->mid_line[stream] &= !tag;
        ProtobufCBinaryData rest = {0};
        if (from < output->data.len)
            rest = (ProtobufCBinaryData){output->data.len - from, output->data.data + from};
        if (output->file_bytes ? !write_file(self, stream, result, from, tag, error)
                               : !write_bytes(self, stream, rest, tag, error))
            return false;
    }
    return true;
}

bool printer_peek(printer *self, uint64_t runner, uint32_t task, GError **error)
{
    Peek peek = PEEK__INIT;
    peek.job = self->job->job;
    peek.task = task;
    for (int stream = 0; stream < 2; stream++) {
        peek.err = stream;
        peek.offset = self->live_bytes[stream];
        wire_auto Answer *news =
            self->to[stream] ? client_ask(self->agent, (target){runner, 0}, &peek, 0, NULL) : NULL;
        if (!news || !news->trace)
            continue;
        if (news->trace != self->live_trace) { /* another attempt, whose output starts anew */
            self->live_trace = news->trace;
            self->live_bytes[0] = self->live_bytes[1] = 0;
        }
        if (peek.offset != self->live_bytes[stream])
            continue;
        self->live_bytes[stream] += news->data.len;
        if (!write_bytes(self, stream, news->data, NULL, error))
            return false;
    }
    return true;
}
