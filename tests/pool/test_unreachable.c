/* What commands say of jobs whose keepers cannot be reached. */
#include "tests/support/latch.h"
#include "tests/support/suite.h"

static void expect_refusal(const char *command, const char *words)
{
    shell_result refused = shell("shoal %s", command);
    ck_assert_msg(refused.status == 255, "status %d from: %s", refused.status, command);
    ck_assert_str_eq(refused.out, "");
    assert_contains(refused.err, words);
}

static void expect_no_answer_for_sweep(const char *words)
{
    const char *commands[] = {
        "results sweep", "logs last", "wait sweep",         "status sweep",          "rm last",
        "report sweep",  "export",    "rm --older-than 0s", "run --after sweep true"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_refusal(commands[i], words);
}

/* a0 alone votes on the older job, and a1 alone on the newer. Returns the older's id. */
static const char *run_two_sweeps(void)
{
    pool_start(2, "--slots 1");
    const char *older = pool_submit("--name sweep echo older");
    shell_ok("shoal wait sweep && shoal run --dir a1 --name sweep echo newer");
    shell_ok("shoal run --dir a1 true"); /* so that a0 knows that the newer has succeeded */
    return older;
}

START_TEST(a_name_never_stands_for_an_older_job_while_a_newer_may_be_out_of_reach)
{
    const char *older = run_two_sweeps();
    pool_kill(1);
    pool_await(1);
    if (_i) { /* it must remember what a1 kept */
        shell_ok("shoal down --now");
        pool_kill(0);
        pool_start_agent(0, "--slots 1");
    }
    expect_no_answer_for_sweep("a0 cannot reach a1");
    ck_assert_str_eq(shell_ok("shoal logs %s", older), "older\n");

    pool_start_agent(1, "--slots 1");
    shell_until("[ $(shoal logs sweep) = newer ] && shoal status");
}
END_TEST

/* The entry of a later job tells it that all before is committed. */
static void stop_a2_once_it_is_up_to_date(void)
{
    shell_ok("shoal submit --name a-later-job true");
    shell_until("grep -qa a-later-job a2/store.db*");
    shell_ok("shoal down --now --dir a2");
    pool_kill(2);
}

START_TEST(nor_when_the_copy_that_is_left_has_missed_the_newer)
{
    pool_start(3, "--slots 1");
    const char *older = pool_submit("--name sweep echo older");
    shell_ok("shoal wait sweep");
    stop_a2_once_it_is_up_to_date();
    shell_ok("shoal run --name sweep echo newer");
    pool_kill(0);
    pool_kill(1);
    pool_start_agent(2, "--slots 1");
    g_setenv("SHOAL_DIR", "a2", TRUE);
    const char *commands[] = {"results sweep", "logs last", "wait sweep"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_refusal(commands[i], "a2 cannot reach a0, a1");
    expect_refusal("results sweep", older);
}
END_TEST

START_TEST(nor_when_the_newer_ran_while_all_that_are_up_were_off)
{
    pool_start(4, "--slots 1");
    shell_ok("shoal run --name sweep echo older && shoal status last --json | "
             "jq -r '[\"a1\", \"a2\", \"a3\"] - .keepers | .[0]' >other");
    int other = shell_ok("cat other")[1] - '0';
    pool_start_agent(4, "--slots 1");
    pool_await(5);
    shell_ok("shoal run true");
    for (int i = 0; i < 4; i++)
        if (i != other)
            pool_kill(i);
    pool_await(2);
    shell_ok("shoal run --dir a4 --name sweep echo newer");
    pool_kill(4);
    pool_kill(other);
    for (int i = 0; i < 4; i++)
        if (i != other)
            pool_start_agent(i, "--slots 1");
    pool_await(3);
    expect_refusal("results sweep", "a4");
}
END_TEST

START_TEST(a_job_that_is_newer_than_the_loss_is_found_and_forgetting_finds_the_rest)
{
    run_two_sweeps();
    assert_contains(shell("shoal forget a1").err, "a1 is not down");
    assert_contains(shell("shoal forget a7").err, "no agent is called");
    pool_kill(1);
    shell_until("shoal peers --json | jq -e '.[1] | .load == \"down\" and .running == null'");
    ck_assert_str_eq(shell_ok("shoal run --name fresh echo fresh && shoal logs fresh"),
                     "fresh\nfresh\n");
    expect_refusal("logs sweep", "shoal forget");
    shell_result listed = shell("shoal status");
    ck_assert_int_eq(listed.status, 255);
    assert_contains(listed.out, "fresh");

    shell_ok("shoal forget a1 && shoal status");
    pool_kill(0);
    pool_start_agent(0, "--slots 1");
    shell_ok("shoal status && shoal status sweep");
    pool_start_agent(1, "--slots 1");
    pool_await(2);
    shell_until("[ $(shoal logs sweep) = newer ]");
}
END_TEST

START_TEST(an_agent_that_cannot_reach_its_pool_says_so)
{
    pool_start(1, "--slots 1");
    if (_i == 0) { /* it has another key */
        shell_ok("shoal keygen other.key");
        pool_start_agent(1, "--slots 1 --key other.key");
    } else { /* it was off while the job ran, and now the pool is */
        pool_start_agent(1, _i == 1 ? "--slots 0" : "--slots 1");
        pool_await(2);
        shell_ok("shoal down --now --dir a1");
        pool_kill(1);
    }
    const char *job = pool_submit("--name sweep true");
    if (_i) {
        pool_kill(0);
        pool_start_agent(1, _i == 1 ? "--slots 0" : "--slots 1");
    }
    g_setenv("SHOAL_DIR", "a1", TRUE);
    g_autofree char *by_id = g_strconcat("logs ", job, NULL);
    const char *commands[] = {"status",    "status --json", "status sweep",
                              "wait last", by_id,           "export"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_refusal(commands[i], "a1 cannot reach");
}
END_TEST

START_TEST(so_does_the_smaller_part_of_a_pool_if_it_finds_no_job)
{
    pool_start(5, "--slots 1");
    pool_kill(4);
    pool_await(4);
    assert_contains(shell("shoal status").err, "the pool has no jobs");
    pool_kill(3);
    pool_kill(2);
    pool_await(2);
    expect_refusal("status", "a0 cannot reach a2, a3, a4");
    expect_refusal("logs sweep", "a0 cannot reach a2, a3, a4");
}
END_TEST

START_TEST(without_a_majority_no_count_is_claimed_and_nothing_passes_for_complete)
{
    pool_start(3, "--slots 1");
    latch_close();
    const char *job = g_strchomp((char *)shell_ok("FREE=2 shoal submit --array 1-10 ./task"));
    latch_await(3);
    shell_until("shoal status last --json | jq -e '.succeeded == 2 and .running == 3'");
    int left = 2 * _i; /* the home, or another keeper */
    pool_kill(1);
    pool_kill(2 - left);
    pool_await(1);
    g_setenv("SHOAL_DIR", left ? "a2" : "a0", TRUE);
    shell_ok("shoal status last --json | jq -e '.state == \"unknown\" and .home == null and "
             "([.running, .waiting, .succeeded, .eta_s] | all(. == null)) and "
             "(.why | test(\"keepers.*a1\"))'");
    ck_assert(!strstr(shell_ok("shoal status %s", job), "running"));
    shell_result listed = shell("shoal status");
    assert_contains(listed.out, "unknown");
    assert_contains(listed.err, "a1");

    const char *commands[] = {"logs", "results", "status --tasks", "report -o -"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        shell_result read = shell("shoal %s %s", commands[i], job);
        ck_assert_int_eq(read.status, 255);
        assert_contains(read.err, "waiting for its keepers");
        ck_assert(!strstr(read.out, "running") && !strstr(read.out, "waiting"));
    }
    shell_ok("(shoal wait %s 2>said; echo $? >status) &>/dev/null &", job);
    shell_until("grep 'waiting for its keepers.*a1' said");
    latch_open();
    pool_start_agent(1, "--slots 1");
    shell_until("grep -x 0 status");
}
END_TEST

START_TEST(a_failure_in_an_old_copy_is_not_taken_for_the_jobs_end)
{
    pool_start(3, "--slots 1");
    const char *job = pool_submit("'[ -e mended ]'");
    shell_ok("! shoal wait last");
    stop_a2_once_it_is_up_to_date();
    shell_ok("touch mended && shoal retry %s && shoal wait %s", job, job);
    pool_kill(0);
    pool_kill(1);
    pool_start_agent(2, "--slots 1");
    shell_ok("shoal status %s --dir a2 --json | jq -e '.state == \"unknown\"'", job);
    shell_ok("(shoal wait %s --dir a2 2>said; echo $? >status) &>/dev/null &", job);
    shell_until("grep 'waiting for its keepers' said");
    pool_start_agent(1, "--slots 1");
    shell_until("grep -x 0 status");
}
END_TEST

START_TEST(nothing_is_said_to_run_at_an_agent_that_is_down)
{
    pool_start(4, "--slots 1");
    latch_close();
    pool_submit("--on a3 ./task");
    latch_await(1);
    shell_ok("shoal down --now --dir a3");
    shell_until("shoal peers --json | jq -e '.[3].load == \"down\"'");
    shell_ok("shoal status last --json | jq -e '.running == 0 and (.why | test(\"waiting for\"))'");
}
END_TEST

START_TEST(the_newer_of_two_jobs_at_one_agent_is_the_later_whatever_the_clock_said)
{
    pool_start(1, "--slots 1");
    g_setenv("ASAN_OPTIONS", "verify_asan_link_order=0", TRUE);
    shell_ok("DONT_FAKE_MONOTONIC=1 faketime -f +1d shoal submit --name sweep true");
    shell_ok("shoal run --name sweep echo newer");
    ck_assert_str_eq(shell_ok("shoal logs sweep"), "newer\n");
}
END_TEST

START_TEST(jobs_in_a_store_that_was_set_aside_are_not_said_to_be_none)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run --name sweep true && shoal down");
    pool_kill(0);
    shell_ok("shred -n 0 -zx a0/store.db");
    pool_start_agent(0, "--slots 1");
    expect_refusal("logs sweep", "store.db.damaged-");
    expect_refusal("status", "store.db.damaged-");
    assert_contains(shell("rm a0/store.db.damaged-* && shoal status").err, "has no jobs");
}
END_TEST

START_TEST(up_down_and_fetch_fail_when_they_cannot_do_as_asked)
{
    expect_refusal("down --all", "no agent is up");
    shell_ok("shoal up --slots 1 -- --key pool.key --label big && "
             "shoal up -- --label=big --key=pool.key --slots 1");
    expect_refusal("up --slots 2", "up already, and without --slots=2");
    expect_refusal("up -- --label bi", "up already");
    shell_ok("! shoal run --out 'made{}' 'touch made{}; exit {}' ::: 0 1 && shoal fetch last.1");
    expect_refusal("fetch last.2", "has not succeeded");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(
        tests, a_name_never_stands_for_an_older_job_while_a_newer_may_be_out_of_reach, 0, 2);
    tcase_add_test(tests, nor_when_the_copy_that_is_left_has_missed_the_newer);
    tcase_add_test(tests, nor_when_the_newer_ran_while_all_that_are_up_were_off);
    tcase_add_test(tests, a_job_that_is_newer_than_the_loss_is_found_and_forgetting_finds_the_rest);
    tcase_add_loop_test(tests, an_agent_that_cannot_reach_its_pool_says_so, 0, 3);
    tcase_add_test(tests, so_does_the_smaller_part_of_a_pool_if_it_finds_no_job);
    tcase_add_loop_test(
        tests, without_a_majority_no_count_is_claimed_and_nothing_passes_for_complete, 0, 2);
    tcase_add_test(tests, a_failure_in_an_old_copy_is_not_taken_for_the_jobs_end);
    tcase_add_test(tests, nothing_is_said_to_run_at_an_agent_that_is_down);
    tcase_add_test(tests, the_newer_of_two_jobs_at_one_agent_is_the_later_whatever_the_clock_said);
    tcase_add_test(tests, jobs_in_a_store_that_was_set_aside_are_not_said_to_be_none);
    tcase_add_test(tests, up_down_and_fetch_fail_when_they_cannot_do_as_asked);
}
