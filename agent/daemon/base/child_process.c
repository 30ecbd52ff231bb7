#include "daemon/base/child_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

static int spawn(const child *wanted, int socket, GPid *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (wanted->quiet)
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, socket, 3);
    if (wanted->lent >= 0)
        posix_spawn_file_actions_adddup2(&files, wanted->lent, 4);
    posix_spawn_file_actions_addclosefrom_np(&files, wanted->lent >= 0 ? 5 : 4);

    posix_spawnattr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    int failure =
        posix_spawn(pid, wanted->argv[0], &files, &attributes, wanted->argv, wanted->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

channel *child_start(loop *loop, const child *wanted, channel_handler handler, void *data,
                     GPid *pid)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    int failure = spawn(wanted, ends[1], pid);
    close(ends[1]);
    if (!failure)
        return channel_new(loop, ends[0], handler, data);
    close(ends[0]);
    errno = failure;
    return NULL;
}
