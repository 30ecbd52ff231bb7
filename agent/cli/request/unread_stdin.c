/* A pipe does not tell whether anything will ever come, but the processes around it do. In
 * `producer | shoal`, the shell has started both and waits for both, so to wait for the producer
 * holds up nothing. A pipe that a script, a make or an sshd hands to all its commands may stay idle
 * for ever. */
#include "cli/request/unread_stdin.h"

#include "common/proc_reader.h"

#include <poll.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

/* A producer that started with our caller needs about this long to write. */
#define INHERITED_PATIENCE_MS 2

/* After this long, a command in a subshell goes on, and a command that has the pipe to itself says
 * why it waits. */
#define FIRST_WAIT_MS 2000

typedef enum {
    INHERITED,      /* or no process that we can see writes to the pipe */
    FEEDS_SUBSHELL, /* such as a function or a loop, whose other commands may read it */
    FEEDS_US
} pipe_use;

static bool has_open(GPid process, int descriptor, const struct stat *pipe)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", process, descriptor);
    g_autofree char *target = g_file_read_link(path, NULL);
    g_autofree char *wanted = g_strdup_printf("pipe:[%ju]", (uintmax_t)pipe->st_ino);
    return g_strcmp0(target, wanted) == 0;
}

/* The command line of `outer` ends with the arguments of `inner`. That holds for a wrapper such as
 * timeout and its command, and for a shell and its subshell. */
static bool repeats_arguments(GPid outer, GPid inner)
{
    gsize outer_length = 0, inner_length = 0;
    g_autofree char *whole = process_read(outer, "cmdline", &outer_length);
    g_autofree char *part = process_read(inner, "cmdline", &inner_length);
    if (!whole || !part)
        return false;
    size_t name_length = strlen(part) + 1 < inner_length ? strlen(part) + 1 : 0;
    size_t length = inner_length - name_length;
    return length <= outer_length &&
           memcmp(whole + outer_length - length, part + name_length, length) == 0;
}

static bool descends_from(GPid process, GPid ancestor)
{
    while ((process = process_parent(process)) > 0)
        if (process == ancestor)
            return true;
    return false;
}

static bool has_producer(const struct stat *pipe, GPid shell)
{
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);
    for (GPid each = 0; (each = process_next(all));)
        if ((has_open(each, STDOUT_FILENO, pipe) || has_open(each, STDERR_FILENO, pipe)) &&
            descends_from(each, shell))
            return true;
    return false;
}

/* Climbs through wrappers and subshells to the process that set up the pipe. */
static pipe_use find_use(const struct stat *pipe)
{
    pipe_use use = FEEDS_US;
    GPid child = getpid();
    GPid parent = getppid();
    while (has_open(parent, STDIN_FILENO, pipe)) {
        GPid above = process_parent(parent);
        if (repeats_arguments(above, parent) && !repeats_arguments(parent, child))
            use = FEEDS_SUBSHELL;
        else if (!repeats_arguments(parent, child))
            return INHERITED;
        child = parent;
        parent = above;
    }
    return has_producer(pipe, parent) ? use : INHERITED;
}

/* True once stdin has data, or has been closed. */
static bool await_stdin(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) != 0;
}

bool unread_stdin_await(GError **error)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || S_ISCHR(input.st_mode))
        return true;
    pipe_use use = await_stdin(INHERITED_PATIENCE_MS) ? INHERITED : find_use(&input);
    if (use != INHERITED && !await_stdin(FIRST_WAIT_MS) && use == FEEDS_US) {
        say_on_terminal("waiting for the command that is piped into this one; a task's own stdin "
                        "is empty, so any data from it will be refused");
        await_stdin(-1);
    }
    return unread_stdin_check(error);
}

bool unread_stdin_check(GError **error)
{
    int waiting = 0;
    return isatty(STDIN_FILENO) || ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting <= 0 ||
           fail(error,
                "there is data on stdin, and nothing would read it: for a task a line, put {} in "
                "the command; a task's own stdin is empty; in a loop that reads, add </dev/null");
}
