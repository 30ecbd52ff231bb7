/* A job outlives the agents that hold it. */
#include "tests/support/latch.h"
#include "tests/support/suite.h"

static void lose_for_good(int agent)
{
    pool_kill(agent);
    shell_until("rm -rf a%d", agent);
}

/* Until the last job has a home and three keepers, none of which is a0 if that is `without`.
 * Returns the home. */
static int await_keepers(const char *without)
{
    shell_until("shoal status last --json --dir a1 | tee roles | jq -en 'input | .home and "
                "(.keepers - [\"%s\"] | length) == 3 and (.keepers | length) == 3'",
                without);
    return shell_ok("jq -r .home roles")[1] - '0';
}

START_TEST(a_job_survives_the_loss_of_its_home_as_submit_returns)
{
    pool_start(5, "--slots 1");
    latch_close();
    shell_ok("FREE=1999 shoal submit --array 1-2000 ./task && kill -9 $(cat a0.pid)");
    lose_for_good(0);
    latch_finish(4, 2000);
}
END_TEST

START_TEST(a_job_survives_the_loss_of_its_home_midway_and_then_of_the_next)
{
    pool_start(5, "--slots 1");
    latch_close();
    shell_ok("FREE=1500 shoal submit --array 1-2000 ./task");
    shell_until("[ $(wc -l <starts) -ge 500 ]");
    lose_for_good(0);
    int home = await_keepers("a0");
    lose_for_good(home);
    latch_finish(home == 4 ? 3 : 4, 2000);
}
END_TEST

START_TEST(a_job_from_before_any_peer_gains_keepers_and_its_long_output_survives)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run -k 'seq {}; seq {} >&2' ::: 10 9000 400000 >out");
    assert_contains(shell_ok("shoal status last"), "would not survive the loss of a0");
    pool_start_agent(1, "--slots 1");
    pool_start_agent(2, "--slots 1");
    await_keepers("");
    lose_for_good(0);
    shell_ok("shoal logs last --dir a1 | cmp - out");
    shell_ok("shoal logs --stderr last --dir a2 | cmp - out");
}
END_TEST

START_TEST(long_output_survives_the_loss_of_its_runner_as_soon_as_it_is_shown)
{
    pool_start(4, "--slots 1");
    int runner = _i ? 3 : 0;
    shell_ok("shoal run --on a%d seq 900000 >out && kill -9 $(cat a%d.pid)", runner, runner);
    lose_for_good(runner);
    shell_ok("seq 900000 | cmp - out && shoal logs last --dir a2 | cmp - out");
}
END_TEST

START_TEST(any_agent_answers_for_any_job)
{
    pool_start(5, "--slots 1");
    const char *job = pool_submit("'seq 9000; [ {} = 1 ] || [ -e go ] || sleep 99' ::: 1 2");
    shell_until("shoal status %s --json | jq -e '.succeeded == 1'", job);
    await_keepers("");
    shell_ok("for a in a0 a1 a2 a3 a4; do shoal logs %s.1 --dir $a | cmp - <(seq 9000) && "
             "shoal status %s --json --dir $a | jq -e '.home == \"a0\"' || exit; done",
             job, job);
    shell_ok("export SHOAL_DIR=$(jq -r '[\"a1\", \"a2\", \"a3\"] - .keepers | .[0]' roles) j=%s; "
             "shoal cancel $j && ! shoal wait $j && touch go && shoal retry $j && shoal wait $j",
             job);
}
END_TEST

START_TEST(a_guest_keeps_nothing_and_may_vanish)
{
    pool_start(2, "--slots 1");
    pool_start_agent(2, "--slots 0");
    pool_await(3);
    latch_close();
    pool_submit("--dir a2 --array 1-6 ./task");
    latch_await(2);
    shell_ok("shoal status last --json --dir a2 | jq -e '.keepers | all(. != \"a2\")'");
    lose_for_good(2);
    latch_finish(0, 6);
    ck_assert_int_eq(latch_count_starts(), 6);
}
END_TEST

START_TEST(status_says_when_it_cannot_list_every_job)
{
    pool_start(1, "--slots 1");
    pool_start_agent(1, "--slots 0");
    shell_until("shoal run --dir a1 true");
    ck_assert_str_eq(shell("shoal status --dir a1").err, "");
    pool_kill(0);
    shell_until("shoal status --dir a1 2>&1 | grep 'a1 cannot reach a0'");
}
END_TEST

/* Returns when the command is waiting for the running tasks, and has then ended. */
static void go_down(const char *options)
{
    shell_ok("(shoal down %s; echo $? >down.status) &>down.log &", options);
    shell_until("grep 'waiting for' down.log");
    latch_open();
    shell_until("grep -x 0 down.status");
    shell_ok("! grep 'could not' down.log");
}

START_TEST(down_finishes_running_tasks_and_hands_the_job_over)
{
    int agents = _i ? 4 : 2;
    pool_start(agents, "--slots 1");
    latch_close();
    pool_submit("--array 1-30 ./task");
    latch_await(agents);
    go_down("");
    lose_for_good(0);
    latch_finish(1, 30);
    ck_assert_int_eq(latch_count_starts(), 30);
}
END_TEST

START_TEST(a_pool_stopped_whole_and_started_again_reruns_nothing)
{
    pool_start(4, "--slots 1");
    latch_close();
    shell_ok("FREE=10 shoal submit --array 1-40 ./task");
    latch_await(4);
    go_down("--all");
    ck_assert_int_lt(latch_count_starts(), 40);
    for (int i = 0; i < 4; i++)
        pool_kill(i);
    pool_start(4, "--slots 1");
    latch_finish(3, 40);
    ck_assert_int_eq(latch_count_starts(), 40);
}
END_TEST

START_TEST(without_a_majority_a_job_says_for_whom_it_waits_until_it_is_adopted)
{
    pool_start(3, "--slots 1");
    latch_close();
    shell_ok("FREE=5 shoal submit --array 1-10 ./task");
    latch_await(3);
    await_keepers("");
    assert_contains(shell("shoal adopt last").err, "needs no adopting");
    lose_for_good(0);
    lose_for_good(1);
    pool_await(1);
    const char *why = shell_ok("shoal status last --json --dir a2 | jq .why");
    assert_contains(why, "a0");
    assert_contains(why, "a1");
    shell_ok("shoal adopt last --dir a2");
    latch_finish(2, 10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_job_survives_the_loss_of_its_home_as_submit_returns);
    tcase_add_test(tests, a_job_survives_the_loss_of_its_home_midway_and_then_of_the_next);
    tcase_add_test(tests, a_job_from_before_any_peer_gains_keepers_and_its_long_output_survives);
    tcase_add_loop_test(tests, long_output_survives_the_loss_of_its_runner_as_soon_as_it_is_shown,
                        0, 2);
    tcase_add_test(tests, any_agent_answers_for_any_job);
    tcase_add_test(tests, status_says_when_it_cannot_list_every_job);
    tcase_add_test(tests, a_guest_keeps_nothing_and_may_vanish);
    tcase_add_loop_test(tests, down_finishes_running_tasks_and_hands_the_job_over, 0, 2);
    tcase_add_test(tests, a_pool_stopped_whole_and_started_again_reruns_nothing);
    tcase_add_test(tests, without_a_majority_a_job_says_for_whom_it_waits_until_it_is_adopted);
}
