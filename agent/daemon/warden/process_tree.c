#include "daemon/warden/process_tree.h"

#include "common/proc_reader.h"

#include <signal.h>
#include <unistd.h>

unsigned tree_signal_children(int signal, bool (*spare)(void *data, GPid child), void *data)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    unsigned count = 0;
    GPid self = getpid();
    for (GPid pid = 0; (pid = process_next(proc));) {
        if (process_parent(pid) != self || (spare && spare(data, pid)))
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
    for (GPid pid = 0; (pid = process_next(proc));) {
        gsize length = 0;
        g_autofree char *environment = process_read(pid, "environ", &length);
        if (environment && pid != getpid() && memmem(environment, length, entry, strlen(entry) + 1))
            count += kill(pid, SIGKILL) == 0;
    }
    return count;
}
