#include "tests/support/pool.h"

#include <check.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define MAX_AGENTS 32

static GPid pids[MAX_AGENTS];
static const char *addresses[MAX_AGENTS];

void pool_enter(void)
{
    shell_enter();
    g_autofree char *here = g_get_current_dir();
    g_autofree char *first = g_build_filename(here, "a0", NULL);
    g_setenv("SHOAL_DIR", first, TRUE);
    g_setenv("POOL_UNDER_TEST", here, TRUE);
    shell_ok("shoal keygen pool.key");
}

static void reap(int index)
{
    waitpid(pids[index], NULL, 0);
    pids[index] = 0;
}

/* Thawed first: LeakSanitizer stops an exiting process, and hangs if a SIGCONT cancels that. */
void pool_leave(void)
{
    for (int i = 0; i < MAX_AGENTS; i++)
        if (pids[i] && kill(pids[i], SIGCONT) == 0)
            kill(pids[i], SIGTERM);
    for (int i = 0; i < MAX_AGENTS; i++)
        if (pids[i])
            reap(i);
    shell("shoal down --now; find . -name '*.log' -exec cat {} + >&2");
    shell_leave();
}

/* A failed test ends at once, and must leave no agent behind. */
static void die_with_test(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static const char *any_address(void)
{
    for (int i = 0; i < MAX_AGENTS; i++)
        if (pids[i] && addresses[i])
            return addresses[i];
    return NULL;
}

void pool_start_agent_under(const char *wrapper, int index, const char *options)
{
    const char *seed = any_address();
    g_autofree char *script =
        g_strdup_printf("a=a%d; echo $$ >$a.pid; exec %s shoal agent --dir $a --name $a --key "
                        "pool.key --listen %s %s%s %s >>$a.log 2>&1",
                        index, wrapper, addresses[index] ? addresses[index] : "127.0.0.1:0",
                        seed ? "--join " : "", seed ? seed : "", options);
    ck_assert(g_spawn_async(NULL, (char *[]){"bash", "-c", script, NULL}, NULL,
                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL,
                            &pids[index], NULL));
    shell_until("shoal peers --dir a%d || { cat a%d.log; false; }", index, index);
    addresses[index] = shell_ok(
        "sed -n 's/.* is up at \\(.*\\), with.*/\\1/p' a%d.log | tail -1 | tr -d '\\n'", index);
}

void pool_start_agent(int index, const char *options)
{
    pool_start_agent_under("", index, options);
}

bool pool_start_blinkered_agent(int index, const char *options)
{
    static const char wrapper[] =
        "unshare -cm --keep-caps sh -c 'mount -t tmpfs none hidden && exec \"$0\" \"$@\"'";
    bool may = shell("mkdir -p hidden; %s true", wrapper).status == 0;
    if (may)
        pool_start_agent_under(wrapper, index, options);
    else
        fputs("skipped: this user may not make mount namespaces\n", stderr);
    return may;
}

void pool_await(int alive)
{
    for (int i = 0; i < MAX_AGENTS; i++)
        if (pids[i])
            shell_until("[ $(shoal peers --dir a%d --json | grep -c '\"alive\": true') = %d ]", i,
                        alive);
}

void pool_start(int agents, const char *options)
{
    for (int i = 0; i < agents; i++)
        pool_start_agent(i, options);
    pool_await(agents);
}

void pool_signal(int index, int signal)
{
    ck_assert(pids[index] && kill(pids[index], signal) == 0);
}

void pool_kill(int index)
{
    pool_signal(index, SIGKILL);
    reap(index);
}

const char *pool_submit(const char *arguments)
{
    return g_strchomp((char *)shell_ok("shoal submit %s", arguments));
}

int pool_count_task_processes(void)
{
    const char *count =
        shell("grep -lzx \"POOL_UNDER_TEST=$PWD\" /proc/[0-9]*/environ 2>/dev/null | "
              "xargs -r grep -lz ^SHOAL_TASK= 2>/dev/null | wc -l")
            .out;
    return (int)g_ascii_strtoll(count, NULL, 10);
}
