#include "tests/support/latch.h"

#include <check.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* Every process of an attempt holds the task's lock, and its agent's. */
static const char task[] = "#!/bin/sh\n"
                           "exec 8>>locks/$SHOAL_AGENT 9>>locks/$SHOAL_TASK\n"
                           "flock -n 9 || echo $SHOAL_TASK >>overlaps\n"
                           "echo $SHOAL_TASK $SHOAL_AGENT $SHOAL_ATTEMPT >>starts\n"
                           "if [ $SHOAL_TASK -gt ${FREE:-0} ] && [ -e latch ]; then\n"
                           "  flock -s 8\n"
                           "  setsid sh -c 'echo >>waiting; exec flock -s latch true' &\n"
                           "  wait\n"
                           "fi\n"
                           "echo $SHOAL_TASK\n";

static int latch;

void latch_close(void)
{
    ck_assert(g_file_set_contents("task", task, -1, NULL));
    shell_ok("chmod +x task && mkdir locks && touch starts waiting overlaps latch");
    latch = open("latch", O_RDONLY | O_CLOEXEC);
    ck_assert(flock(latch, LOCK_EX) == 0);
}

void latch_open(void)
{
    if (unlink("latch") == 0)
        close(latch);
}

void latch_await(int attempts)
{
    shell_until("[ $(wc -l <waiting) -ge %d ]", attempts);
}

void latch_await_end(int agent)
{
    shell_until("[ -e locks/a%d ] && flock -n locks/a%d true", agent, agent);
}

int latch_count_starts(void)
{
    return (int)g_ascii_strtoll(shell_ok("wc -l <starts"), NULL, 10);
}

void latch_finish(int agent, int tasks)
{
    latch_open();
    shell_ok("timeout 90 shoal wait last --dir a%d", agent);
    shell_ok("shoal logs -k last --dir a%d | cmp - <(seq %d)", agent, tasks);
    ck_assert_str_eq(shell_ok("cat overlaps"), "");
    ck_assert_int_eq(pool_count_task_processes(), 0);
}
