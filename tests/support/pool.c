#include "tests/support/pool.h"

#include <check.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static GPid agent;

void pool_enter(void)
{
    scratch_enter();
    g_autofree char *here = g_get_current_dir();
    g_autofree char *first = g_build_filename(here, "a0", NULL);
    g_setenv("SHOAL_DIR", first, TRUE);
    run_program("shoal", "keygen", "pool.key");
}

void pool_leave(void)
{
    if (agent && kill(agent, SIGTERM) == 0)
        waitpid(agent, NULL, 0);
    agent = 0;
    pool_step("show-log");
    scratch_leave();
}

/* A failed test ends at once, and must leave no agent behind. */
static void die_with_test(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void pool_start(void)
{
    ck_assert(g_spawn_async(NULL, (char *[]){POOL_STEP, "start", NULL}, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL, &agent, NULL));
    pool_step("await");
}

const char *pool_step(const char *name)
{
    return run_program(POOL_STEP, name);
}
