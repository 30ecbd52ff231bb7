#include "cli/terminal/terminal_hooks.h"

#include "cli/terminal/copy_progress_line.h"
#include "common/base/error.h"

atomic_int terminal_interrupted;

static copy_progress_line copy_line;

static void print_notice(void *data G_GNUC_UNUSED, notice_kind kind, const char *text)
{
    if (kind == NOTICE_WARNING)
        say("%s", text);
    else
        say_on_terminal("%s", text);
}

static void show_copy(void *shown, const copy_progress *progress)
{
    if (progress)
        copy_progress_line_show(shown, progress);
    else
        copy_progress_line_clear(shown);
}

const client_hooks terminal_hooks = {.on_notice = print_notice,
                                     .on_copy = show_copy,
                                     .data = &copy_line,
                                     .interrupted = &terminal_interrupted};
