#include "cli/terminal/hooks.h"

#include "cli/terminal/ticker.h"
#include "common/base/error.h"

atomic_int terminal_interrupted;

static ticker copy_ticker;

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
        ticker_show(shown, progress);
    else
        ticker_clear(shown);
}

const client_hooks terminal_hooks = {.on_notice = print_notice,
                                     .on_copy = show_copy,
                                     .data = &copy_ticker,
                                     .interrupted = &terminal_interrupted};
