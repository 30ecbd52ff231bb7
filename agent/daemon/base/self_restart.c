#include "daemon/base/self_restart.h"

#include "common/state_paths.h"

#include <sys/resource.h>
#include <unistd.h>

#define ADDRESS_VARIABLE "SHOAL_RESTARTED_AT"

static struct {
    char *program;
    GStrv argv;
    GStrv environment;
    uint64_t max_files;
} next;

void restart_prepare(char *const *words, const char *address, uint64_t max_files)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, "shoal");
    g_strv_builder_add(argv, "agent");
    for (; *words; words++)
        g_strv_builder_add(argv, *words);
    next.program = helper_path("shoal-agent");
    next.argv = g_strv_builder_end(argv);
    next.environment = g_environ_setenv(g_get_environ(), ADDRESS_VARIABLE, address, TRUE);
    next.max_files = max_files;
}

void restart_now(void)
{
    if (next.program) {
        struct rlimit files;
        getrlimit(RLIMIT_NOFILE, &files);
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){.rlim_cur = next.max_files, .rlim_max = files.rlim_max});
        execve(next.program, next.argv, next.environment);
    }
    say("the agent cannot start over by itself; start it again");
    _exit(EXIT_SHOAL_ERROR);
}

char *restart_take_address(void)
{
    char *address = g_strdup(g_getenv(ADDRESS_VARIABLE));
    g_unsetenv(ADDRESS_VARIABLE);
    return address;
}
