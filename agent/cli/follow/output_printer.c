#include "cli/follow/output_printer.h"

#include "cli/follow/joblog.h"
#include "client/pool/jobs.h"
#include "common/expand_placeholders.h"

#include <unistd.h>

static bool check(FILE *to, GError **error)
{
    return !ferror(to) || fail_errno(error, "cannot write the output");
}

static bool flush(void *data, GError **error)
{
    printer *self = data;
    if (self->joblog)
        fflush(self->joblog);
    fflush(stdout);
    progress_hold_back(self->bar,
                       self->mid_line[1] || (self->mid_line[0] && isatty(STDOUT_FILENO)));
    return check(stdout, error);
}

static char *tag_of(ProtobufCBinaryData row)
{
    g_autofree const char **values = row_values(row);
    return g_strjoinv(" ", (char **)values);
}

static bool print_output(void *data, const output_piece *piece, GError **error)
{
    printer *self = data;
    Stream stream = piece->stream;
    ProtobufCBinaryData bytes = piece->bytes;
    FILE *to = self->to[stream];
    g_autofree char *tag = self->tag ? tag_of(piece->row) : NULL;
    if (tag && !piece->offset)
        self->mid_line[stream] = false;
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

static bool log_result(void *data, const Result *result, ProtobufCBinaryData row,
                       GError **error G_GNUC_UNUSED)
{
    const printer *self = data;
    joblog_write(self->joblog, self->command_spec, result, row);
    return true;
}

static bool show_status(void *data, const JobStatus *job, GError **error G_GNUC_UNUSED)
{
    progress_show(((printer *)data)->bar, job);
    return true;
}

JobStatus *printer_follow(printer self, following watcher, GError **error)
{
    wire_auto Answer *described =
        self.joblog ? jobs_command_spec(watcher.agent, watcher.job, error) : NULL;
    if (self.joblog && !described)
        return NULL;
    g_autoptr(progress) bar = self.shows_progress ? progress_new() : NULL;
    self.bar = bar;
    self.command_spec = described ? described->watched->command_spec : NULL;
    watcher.with_rows = self.tag || self.joblog;
    watcher.streams[STREAM__OUT] = self.to[STREAM__OUT];
    watcher.streams[STREAM__ERR] = self.to[STREAM__ERR];
    watcher.on_output = print_output;
    watcher.on_result = self.joblog ? log_result : NULL;
    watcher.on_caught_up = flush;
    watcher.on_status = bar ? show_status : NULL;
    watcher.data = &self;
    return follow(&watcher, error);
}
