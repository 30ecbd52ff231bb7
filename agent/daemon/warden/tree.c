#include "daemon/warden/tree.h"

#include <signal.h>
#include <unistd.h>

/* Skips what is not a process. 0 at the end. */
static GPid next_process(GDir *proc)
{
    for (const char *name = NULL; proc && (name = g_dir_read_name(proc));)
        if (g_ascii_isdigit(name[0]))
            return (GPid)g_ascii_strtoll(name, NULL, 10);
    return 0;
}

static char *read_about(GPid pid, const char *file, gsize *length)
{
    char path[48];
    char *contents = NULL;
    g_snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return g_file_get_contents(path, &contents, length, NULL) ? g_steal_pointer(&contents) : NULL;
}

static GPid parent_of(GPid pid)
{
    g_autofree char *stat = read_about(pid, "stat", NULL);
    const char *name_end = stat ? strrchr(stat, ')') : NULL; /* then " S " and the parent */
    return name_end && strlen(name_end) > 4 ? (GPid)g_ascii_strtoll(name_end + 4, NULL, 10) : 0;
}

unsigned tree_signal_children(int signal, bool (*spare)(void *data, GPid child), void *data)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    unsigned count = 0;
    GPid self = getpid();
    for (GPid pid = 0; (pid = next_process(proc));) {
        if (parent_of(pid) != self || (spare && spare(data, pid)))
            continue;
        GPid group = getpgid(pid);
        kill(group > 1 && group != getpgrp() ? -group : pid, signal);
        count++;
    }
    return count;
}

unsigned tree_kill_marked(const char *mark)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    g_autofree char *entry = g_strconcat(RUNNER_VARIABLE "=", mark, NULL);
    unsigned count = 0;
    for (GPid pid = 0; (pid = next_process(proc));) {
        gsize length = 0;
        g_autofree char *environment = read_about(pid, "environ", &length);
        if (environment && pid != getpid() && memmem(environment, length, entry, strlen(entry) + 1))
            count += kill(pid, SIGKILL) == 0;
    }
    return count;
}
