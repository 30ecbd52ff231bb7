#include "daemon/upkeep/log_file.h"

#include "common/files/tmpfiles_exemption.h"
#include "core/base/units.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_BYTES MIB

void log_file_trim(const char *path)
{
    struct stat written;
    struct stat named;
    if (fstat(STDERR_FILENO, &written) != 0 || (uint64_t)written.st_size <= MOST_BYTES ||
        stat(path, &named) != 0 || named.st_ino != written.st_ino || named.st_dev != written.st_dev)
        return;
    g_autofree char *older = g_strconcat(path, ".1", NULL);
    int fresh = rename(path, older) == 0 ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (fresh < 0)
        return;
    tmpfiles_exempt(path);
    dup2(fresh, STDOUT_FILENO);
    dup2(fresh, STDERR_FILENO);
    close(fresh);
}
