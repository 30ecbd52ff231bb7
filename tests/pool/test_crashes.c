/* Agents and wardens die or hang while tasks run. */
#include "tests/support/false_clock.h"
#include "tests/support/latch.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static void restart(int agent, const char *options)
{
    pool_kill(agent);
    pool_start_agent(agent, options);
}

/* One task runs on each agent. */
static void occupy(int agents, const char *options)
{
    pool_start(agents, "--slots 1");
    latch_close();
    shell_ok("shoal submit %s --array 1-%d ./task", options, agents);
    latch_await(agents);
}

START_TEST(a_killed_runner_leaves_no_process_and_its_task_finishes_elsewhere)
{
    occupy(3, "");
    pool_kill(2);
    latch_await_end(2);
    latch_finish(0, 3);
    ck_assert_int_eq(latch_count_starts(), 4);
}
END_TEST

START_TEST(run_and_wait_ride_out_a_restart_of_the_home_and_nothing_recorded_runs_again)
{
    pool_start(_i ? 3 : 1, "--slots 1");
    latch_close();
    shell_ok("(FREE=20 shoal run -k --array 1-40 ./task; echo $? >run.status) >out 2>run.log &");
    shell_until("[ $(wc -l <out) = 20 ]");
    shell_ok("(shoal logs -fk last >followed; echo $? >logs.status) &>logs.log & "
             "(shoal wait --joblog waited last; echo $? >wait.status) &>wait.log &");
    shell_until("[ $(wc -l <followed) = 20 ] && [ $(wc -l <waited) = 21 ]");
    restart(0, "--slots 1");
    latch_finish(0, 40);
    shell_until("[ \"$(cat *.status | xargs)\" = '0 0 0' ]");
    shell_ok("seq 40 | cmp - out && cmp out followed");
    shell_ok("awk '$1 <= 20 { print $1 }' starts | sort -n | cmp - <(seq 20)");
}
END_TEST

START_TEST(the_tree_of_a_killed_warden_ends_before_its_task_starts_again)
{
    occupy(1, "");
    bool with_agent = _i;
    if (with_agent)
        pool_signal(0, SIGSTOP);
    shell_ok("kill -9 $(pgrep -P $(cat a0.pid))");
    if (with_agent)
        restart(0, "--slots 1");
    latch_await(2);
    latch_finish(0, 1);
}
END_TEST

START_TEST(once_fails_a_task_that_may_have_run)
{
    occupy(1, "--once");
    restart(0, "--slots 1");
    latch_open();
    shell_result waited = shell("shoal wait last");
    ck_assert_int_ne(waited.status, 0);
    assert_contains(waited.err, "lost");
    ck_assert_int_eq(latch_count_starts(), 1);
}
END_TEST

START_TEST(tasks_that_only_waited_at_a_killed_agent_are_not_charged)
{
    pool_start(2, "--slots 1");
    shell_ok("shoal submit --array 1-1000 'echo {} $SHOAL_ATTEMPT >>starts; "
             "if [ $SHOAL_AGENT = a1 ] && [ ! -e killed ] && (( {} %% 20 == 0 )) && "
             "shoal peers --dir a1 --json | jq -e \".[1].tno > 2\"; "
             "then touch killed; kill -9 $(cat a1.pid); sleep 99; fi'");
    shell_until("[ -e killed ]");
    restart(1, "--slots 1");
    shell_ok("shoal wait last");
    ck_assert_str_eq(shell_ok("awk '$2 > ++starts[$1]' starts"), "");
}
END_TEST

START_TEST(a_task_that_kills_its_agent_every_time_soon_fails)
{
    pool_start(3, "--slots 1");
    shell_ok("touch victims armed; shoal submit 'until [ -e armed ]; do sleep 0.05; done; "
             "agent=$(cat $SHOAL_AGENT.pid); kill -STOP $agent; echo ${SHOAL_AGENT#a} >>victims; "
             "kill -9 $agent; sleep 99' &>id &");
    for (int deaths = 0;; deaths++) {
        ck_assert_int_le(deaths, 4);
        shell_until("[ $(wc -l <victims) -gt %d ] || timeout 1 shoal status last --json | "
                    "jq -en 'input.failed == 1'",
                    deaths);
        const char *victim = shell_ok("sed -n %dp victims", deaths + 1);
        if (!victim[0])
            break;
        shell_ok("rm armed"); /* or it might die again before it is seen to be up */
        restart(victim[0] - '0', "--slots 1");
        shell_ok("touch armed");
    }
    assert_contains(shell("shoal wait last").err, "lost");
}
END_TEST

/* Whoever opens the file waits until the descriptor is closed, as on a dead mount. */
static int make_hang(const char *path)
{
    signal(SIGIO, SIG_IGN);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ck_assert(fcntl(file, F_SETLEASE, F_WRLCK) == 0);
    return file;
}

START_TEST(a_hung_start_holds_up_one_slot_and_does_not_outlive_its_agent)
{
    pool_start(1, "--slots 2");
    shell_ok("printf '#!/bin/sh\\necho ran >>ran\\n' >hung && chmod +x hung");
    int hang = make_hang("hung");
    const char *job = pool_submit("./hung");
    shell_until("pgrep -P $(pgrep -d, -P $(cat a0.pid)) >stuck");
    ck_assert_str_eq(shell_ok("shoal run 'sleep 4.5; echo $SHOAL_ATTEMPT'"), "1\n");

    restart(0, "--slots 2");
    ck_assert_str_eq(shell("ps -o stat= -p $(cat stuck) | grep -v Z").out, "");
    shell_ok("[ ! -e ran ]");
    close(hang);
    ck_assert_str_eq(shell_ok("shoal wait %s && cat ran", job), "ran\n");
}
END_TEST

START_TEST(an_agent_killed_while_it_returns_25_megabytes_leaves_no_partial_file)
{
    pool_start(3, "--slots 1 --allow-faults");
    shell_ok("head -c 25000000 /dev/urandom >big && shoal fault delay 300ms --from a2");
    pool_submit("--on a2 'echo >>starts; cat big'");
    shell_until("find a[01]/spool/arrivals -type f -size +0 | grep .");
    pool_kill(2);
    ck_assert_str_eq(shell_ok("shoal logs last; find a[01]/output -type f"), "");

    pool_start_agent(2, "--slots 1");
    shell_ok("shoal wait last && shoal logs last | cmp - big && [ $(wc -l <starts) = 2 ]");
    ck_assert_str_eq(shell_ok("find a?/output -type f ! -size 25000000c"), "");
}
END_TEST

START_TEST(an_agent_frozen_past_its_leases_rejoins_and_no_attempts_overlap)
{
    occupy(3, "");
    pool_signal(0, SIGSTOP);
    latch_await_end(0);
    latch_finish(1, 3);
    shell_until("grep 'a0 is thought dead' a1.log");

    pool_signal(0, SIGCONT);
    pool_await(3);
    latch_finish(0, 3);
    ck_assert_int_eq(latch_count_starts(), 4);
    ck_assert_str_eq(shell_ok("shoal run --dir a1 --on a0 'echo $SHOAL_AGENT'"), "a0\n");
}
END_TEST

START_TEST(a_wall_clock_that_is_off_or_jumps_delays_nothing_and_times_nothing_out)
{
    pool_start_with_false_clock(0, "+120");
    pool_start_agent(1, "--slots 1");
    pool_await(2);
    latch_close();
    pool_submit("--timeout 60 --array 1-2 ./task");
    latch_await(2);
    shell_ok("for jump in +1d -1d; do echo $jump >next && mv next offset && sleep 0.6; done");
    latch_finish(1, 2);
    ck_assert_int_eq(latch_count_starts(), 2);
    shell_ok("! grep dead a?.log && shoal run --on a0 --joblog times true");
    shell_ok("awk -v now=$(date +%%s) 'NR == 2 { exit $3 > now - 80000 }' times");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_killed_runner_leaves_no_process_and_its_task_finishes_elsewhere);
    tcase_add_loop_test(
        tests, run_and_wait_ride_out_a_restart_of_the_home_and_nothing_recorded_runs_again, 0, 2);
    tcase_add_loop_test(tests, the_tree_of_a_killed_warden_ends_before_its_task_starts_again, 0, 2);
    tcase_add_test(tests, once_fails_a_task_that_may_have_run);
    tcase_add_test(tests, tasks_that_only_waited_at_a_killed_agent_are_not_charged);
    tcase_add_test(tests, a_task_that_kills_its_agent_every_time_soon_fails);
    tcase_add_test(tests, a_hung_start_holds_up_one_slot_and_does_not_outlive_its_agent);
    tcase_add_test(tests, an_agent_killed_while_it_returns_25_megabytes_leaves_no_partial_file);
    tcase_add_test(tests, an_agent_frozen_past_its_leases_rejoins_and_no_attempts_overlap);
    tcase_add_test(tests, a_wall_clock_that_is_off_or_jumps_delays_nothing_and_times_nothing_out);
}
