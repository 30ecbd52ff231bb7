/* The least that running commands can cost: spawn-floor TASKS AT_ONCE spawns /bin/true with a pipe
 * each for stdout and stderr, and keeps nothing. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void spawn_one(void)
{
    int out[2];
    int err[2];
    if (pipe2(out, O_CLOEXEC) != 0 || pipe2(err, O_CLOEXEC) != 0)
        exit(1);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, out[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, err[1], STDERR_FILENO);
    pid_t child = 0;
    if (posix_spawn(&child, "/bin/true", &files, NULL, (char *[]){"true", NULL}, environ) != 0)
        exit(1);
    posix_spawn_file_actions_destroy(&files);
    for (int end = 0; end < 2; end++) {
        close(out[end]);
        close(err[end]);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long at_once = strtol(argv[2], NULL, 10);
    for (long started = 0, tasks = strtol(argv[1], NULL, 10); started < tasks; started++) {
        if (started >= at_once)
            wait(NULL);
        spawn_one();
    }
    while (wait(NULL) > 0)
        ;
    return 0;
}
