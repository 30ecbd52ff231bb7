#include "tests/support/screen.h"

#include "tests/support/shell.h"

#include <check.h>
#include <unistd.h>

#define TMUX "LC_ALL=C.UTF-8 tmux -S tmux.socket -f /dev/null"

void screen_open(int columns, int rows, const char *command)
{
    g_autofree char *script = g_strdup_printf(
        "{ trap '' INT; tail -f --pid=%d /dev/null; " TMUX " kill-server; } &\n"
        "trap : INT; unset NO_COLOR; export TERM=screen-256color\n%s\necho exit $?; wait\n",
        getpid(), command);
    ck_assert(g_file_set_contents("screen.sh", script, -1, NULL));
    shell_ok(TMUX " new-session -d -x %d -y %d bash screen.sh \\; set status off", columns, rows);
    screen_resize(columns, rows);
}

void screen_close(void)
{
    shell(TMUX " kill-server; rm -f tmux.socket");
}

void screen_resize(int columns, int rows)
{
    shell_ok(TMUX " resize-window -x %d -y %d", columns, rows);
}

void screen_press(const char *keys)
{
    shell_ok(TMUX " send-keys %s", keys);
}

void screen_await(const char *pattern)
{
    shell_until(TMUX " capture-pane -p >screen; LC_ALL=C.UTF-8 grep -Eq -- '%s' screen || "
                     "{ cat screen >&2; false; }",
                pattern);
}

const char *screen_capture(void)
{
    return shell_ok(TMUX " capture-pane -p -e");
}
