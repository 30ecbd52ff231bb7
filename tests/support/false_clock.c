#include "tests/support/false_clock.h"

#include "tests/support/pool.h"

void pool_start_with_false_clock(int agent, const char *offset)
{
    shell_ok("echo %s >offset && mkdir skewed && cat >skewed/shoal <<EOF && chmod +x skewed/*\n"
             "#!/bin/sh\n"
             "[ \\$1 != agent ] || export LD_PRELOAD='$(faketime -m now printenv LD_PRELOAD)' "
             "FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 "
             "ASAN_OPTIONS=verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1\n"
             "exec $(command -v shoal) \"\\$@\"\n"
             "EOF",
             offset);
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_autofree char *skewed = g_strconcat("skewed:", path, NULL);
    g_setenv("PATH", skewed, TRUE);
    pool_start_agent(agent, "--slots 1");
    g_setenv("PATH", path, TRUE);
}
