#include "cli/follow/joblog.h"

#include "common/expand_placeholders.h"
#include "core/base/units.h"
#include "draw/text_format.h"

#include <inttypes.h>

bool joblog_open(const char *option, FILE **file, GError **error)
{
    bool appends = option && option[0] == '+';
    *file = option ? fopen(option + appends, appends ? "ae" : "we") : NULL;
    if (*file && ftell(*file) <= 0)
        fputs("Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n", *file);
    return *file || !option || fail_errno(error, "cannot write the job log %s", option + appends);
}

void joblog_write(FILE *file, const CommandSpec *command_spec, const Result *result,
                  ProtobufCBinaryData row)
{
    g_autofree const char **values = row_values(row);
    g_autofree char *command = expand_shown(command_spec, values, result->task);
    g_autofree char *line = text_printable(command, strlen(command));
    bool exited = result->outcome == OUTCOME__EXITED;
    int exit_value = exited ? (int)result->status : result->outcome == OUTCOME__KILLED ? 0 : -1;
    fprintf(file, "%u\t%s\t%.3f\t%10.3f\t0\t%" PRIu64 "\t%d\t%u\t%s\n", result->task, result->agent,
            seconds_of(result->started_at_us), seconds_of(result->run_us),
            MAX(result->out->file_bytes, result->out->data.len), exit_value,
            exited ? 0 : result->status, line);
}

void joblog_close(FILE *file, GError **error)
{
    if (file && (ferror(file) | fclose(file)) != 0 && !*error)
        error_set_errno(error, "cannot write the job log");
}
