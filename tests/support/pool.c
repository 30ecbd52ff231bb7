#include "tests/support/pool.h"

#include <check.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static GPid agent;

void pool_enter(void)
{
    shell_enter();
    g_autofree char *here = g_get_current_dir();
    g_autofree char *first = g_build_filename(here, "a0", NULL);
    g_setenv("SHOAL_DIR", first, TRUE);
    shell_ok("shoal keygen pool.key");
}

void pool_leave(void)
{
    if (agent && kill(agent, SIGTERM) == 0)
        waitpid(agent, NULL, 0);
    agent = 0;
    shell("cat a0.log >&2");
    shell_leave();
}

/* A failed test ends at once, and must leave no agent behind. */
static void die_with_test(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void pool_start(const char *options)
{
    g_autofree char *script = g_strdup_printf(
        "exec shoal agent --name a0 --key pool.key --listen 127.0.0.1:0 %s >a0.log 2>&1", options);
    ck_assert(g_spawn_async(NULL, (char *[]){"bash", "-c", script, NULL}, NULL,
                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL,
                            &agent, NULL));
    shell_until("shoal peers || { cat a0.log; false; }");
}
