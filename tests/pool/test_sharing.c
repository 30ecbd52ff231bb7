/* Several agents share real work. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

START_TEST(a_sweep_runs_on_all_agents_once_a_task_and_prints_in_order)
{
    pool_start(8, "--slots 1");
    shell_ok("shoal run -k --array 1-2000 'echo $SHOAL_TASK $SHOAL_AGENT >>starts; printf "
             "\"%%s\\0\\xff\\n\" {}' >out");
    shell_ok("printf '%%s\\0\\xff\\n' $(seq 2000) | cmp - out");
    shell_ok("cut -d' ' -f1 starts | sort -n | cmp - <(seq 2000)");
    ck_assert_str_eq(shell_ok("cut -d' ' -f2 starts | sort -u | xargs"),
                     "a0 a1 a2 a3 a4 a5 a6 a7\n");
    shell_ok("shoal logs -k last --dir a5 | cmp - out");
}
END_TEST

START_TEST(jobs_at_several_agents_are_each_spread_by_that_agents_own_algorithm)
{
    pool_start(5, "--slots 1");
    shell_ok("for a in 1 2 3; do shoal run --dir a$a --array 1-40 'sleep .05; echo {}' | wc -l "
             ">count$a & done; wait");
    ck_assert_str_eq(shell_ok("cat count? | xargs"), "40 40 40\n");
    ck_assert_str_eq(shell_ok("shoal peers --json | jq -r '.[] | select(.decisions > 0) | .name' | "
                              "grep '[123]' | xargs"),
                     "a1 a2 a3\n");
    ck_assert_str_eq(
        shell_ok(
            "shoal peers --moves --json | jq -r '.[] | select(.tasks > 0) | .from' | uniq | xargs"),
        "a1 a2 a3\n");
}
END_TEST

START_TEST(an_agent_that_took_tasks_ahead_and_slows_down_passes_them_on)
{
    pool_start(3, "--slots 1");
    /* a2 sticks in its 40th task, until all the others have run. */
    const char *job = pool_submit("--array 1-1500 'echo {} >>$SHOAL_AGENT.ran; "
                                  "if [ $SHOAL_AGENT = a2 ] && [ $(wc -l <a2.ran) = 40 ]; then "
                                  "until [ $(cat *.ran | wc -l) = 1500 ]; do sleep .1; done; fi'");
    shell_ok("shoal wait %s && sort -n *.ran | cmp - <(seq 1500)", job);
    shell_ok("shoal peers --moves --json | jq -e 'any(.from == \"a2\" and .passed_on > 0)'");
}
END_TEST

START_TEST(a_one_task_job_does_not_wait_behind_a_sweep)
{
    pool_start(2, "--slots 2");
    pool_submit("--array 1-10000 'echo sweep >>order; sleep .2'");
    shell_until("[ $(wc -l <order) -ge 8 ]");
    shell_ok(
        "shoal submit --dir a%d 'echo short >>order' && echo submitted >>order && shoal wait last",
        _i);
    const char *overtook =
        shell_ok("sed -n '/short/q; /submitted/,$p' order | grep -c sweep || true");
    ck_assert_int_le(g_ascii_strtoll(overtook, NULL, 10), 4);
}
END_TEST

START_TEST(unequal_agents_are_measured_and_the_slowest_kept_off_a_short_job)
{
    pool_start(8, "--slots 1");
    shell_ok("echo 'case $SHOAL_AGENT in a[01]) t=.25;; a[23]) t=.5;; a[45]) t=1;; *) t=2;; esac; "
             "echo $SHOAL_AGENT; exec sleep $t' >task; shoal run --array 1-40 sh task");
    shell_until(
        "shoal peers --json | jq -e '[.[].ptu_s] | ((.[0] + .[1]) / 2) as $fast | to_entries | "
        "map(.value / $fast / pow(2; .key / 2 | floor)) | debug | all(. > 0.7 and . < 1.3)'");
    const char *runners = shell_ok("shoal run --array 1-12 sh task");
    ck_assert_msg(!strstr(runners, "a6") && !strstr(runners, "a7"), "%s", runners);
}
END_TEST

START_TEST(up_and_down_start_and_stop_a_pool_that_carries_on)
{
    assert_contains(shell_on_terminal("shoal run echo hello"),
                    "no agent was up, so one started on loopback");
    shell_ok("shoal up -n 3 --slots 1");
    const char *job = pool_submit("--array 1-30 'echo {} >>starts; sleep .1'");
    shell_ok("shoal peers --json | jq -r '.[].pid' >pids && [ $(wc -l <pids) = 3 ] && shoal down");
    ck_assert_str_eq(shell("ps -o stat= -p $(paste -sd, pids) | grep -v Z").out, "");
    ck_assert_int_eq(pool_count_task_processes(), 0);
    assert_contains(shell("shoal status").err, "no agent is up");
    shell_ok("shoal up && shoal wait %s && sort -n starts | cmp - <(seq 30)", job);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_sweep_runs_on_all_agents_once_a_task_and_prints_in_order);
    tcase_add_test(tests, jobs_at_several_agents_are_each_spread_by_that_agents_own_algorithm);
    tcase_add_test(tests, an_agent_that_took_tasks_ahead_and_slows_down_passes_them_on);
    tcase_add_loop_test(tests, a_one_task_job_does_not_wait_behind_a_sweep, 0, 2);
    tcase_add_test(tests, unequal_agents_are_measured_and_the_slowest_kept_off_a_short_job);
    tcase_add_test(tests, up_and_down_start_and_stop_a_pool_that_carries_on);
}
