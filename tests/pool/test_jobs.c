/* The options of a job, and the commands that look after it. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

/* A task that notes how many are running with it, on its agent and in the pool. */
#define CROWD                                                                                    \
    "'touch on.$SHOAL_AGENT.{}; sleep .3; ls on.$SHOAL_AGENT.* | wc -l >>here; ls on.* | wc -l " \
    ">>all; "                                                                                    \
    "sleep .1; rm on.$SHOAL_AGENT.{}' 2>/dev/null"

static const char *most_in(const char *file)
{
    return shell_ok("sort -n %s | tail -n 1; rm here all", file);
}

START_TEST(limits_and_resources_bound_what_runs_at_once)
{
    pool_start(2, "--slots 4 --mem 10G");
    shell_ok("shoal run -j2 --array 1-8 " CROWD);
    ck_assert_str_eq(most_in("here"), "2\n");
    shell_ok("shoal run --max-running 3 --array 1-6 " CROWD);
    ck_assert_str_eq(most_in("all"), "3\n");
    shell_ok("shoal run --mem 3G --array 1-12 " CROWD);
    ck_assert_str_eq(most_in("here"), "3\n");
    shell_ok("shoal run --cpus 3 --array 1-4 " CROWD);
    ck_assert_str_eq(most_in("here"), "1\n");
}
END_TEST

START_TEST(tasks_go_only_where_they_can_run_and_get_gpus_of_their_own)
{
    pool_start(1, "--slots 4 --gpus 0");
    pool_start_agent(1, "--slots 4 --gpus 2 --label big");
    pool_await(2);
    ck_assert_str_eq(
        shell_ok("shoal run --gpus 1 --array 1-4 'mkdir gpu$CUDA_VISIBLE_DEVICES && sleep .3 && "
                 "rmdir gpu$CUDA_VISIBLE_DEVICES && echo $SHOAL_AGENT $CUDA_VISIBLE_DEVICES; test "
                 "$? = 0 -a {} -gt 0' "
                 ">out && sort -u out"),
        "a1 0\na1 1\n");
    shell_result result = shell("shoal run --on big printenv SHOAL_AGENT");
    ck_assert_str_eq(result.out, "a1\n");
    ck_assert_str_eq(result.err, "");
    assert_contains(shell_on_terminal("shoal run true"), "--gpus");
    assert_contains(shell("shoal run false").err, "--gpus");
}
END_TEST

START_TEST(retries_count_attempts_in_all_and_halt_stops_the_rest)
{
    pool_start(1, "--slots 1");
    ck_assert_int_eq(shell("shoal run --retries 3 'echo $SHOAL_ATTEMPT >>tries; false'").status, 1);
    ck_assert_str_eq(shell_ok("xargs <tries"), "1 2 3\n");
    shell_result result = shell("shoal run --halt soon,fail=2 'echo {}; exit {}' ::: 0 1 0 2 0 0");
    ck_assert_str_eq(result.out, "0\n1\n0\n2\n");
    ck_assert_int_eq(result.status, 4);
    assert_contains(result.err, "halted");
}
END_TEST

START_TEST(failures_explain_themselves_and_only_they_run_again)
{
    pool_start(2, "--slots 2");
    shell_result result =
        shell("shoal run --name fit --array 1-500 'echo {} >>starts; if (( {} %% 160 == 0 )) && "
              "[ ! -e mended ]; then printf \"no \\e[2Jlibrary\\n\" >&2; exit 127; fi' 2>&1 | grep "
              "-v ^no");
    assert_contains(result.out, "3 of 500 tasks failed");
    assert_contains(result.out, "exit 127, \"no \\x1b[2Jlibrary\"");
    assert_contains(result.out, "shoal retry ");
    ck_assert_ptr_null(
        strchr(shell_ok("shoal status fit; shoal status fit --failed; shoal status"), '\033'));
    ck_assert_str_eq(shell_ok("shoal logs --failed --stderr --tag fit | head -n 1"),
                     "160\tno \033[2Jlibrary\n");
    shell_ok("rm starts; touch mended; shoal retry fit && shoal wait fit");
    ck_assert_str_eq(shell_ok("sort -n starts | xargs"), "160 320 480\n");
}
END_TEST

START_TEST(an_agent_that_alone_fails_a_job_stops_getting_its_tasks)
{
    pool_start(3, "--slots 1");
    shell_result result =
        shell("shoal run --array 1-60 '[ $SHOAL_AGENT != a2 ] && sleep .0$(({} %% 2 + 5))'");
    ck_assert_int_lt(result.status, 20); /* failing at once, it would otherwise take nearly all */
    assert_contains(result.err, "all on a2");
    assert_contains(result.err, "a2 is not used");
}
END_TEST

START_TEST(skip_done_matches_rows_by_their_values)
{
    pool_start(1, "--slots 2");
    shell("printf 'n\\n1\\n2\\n3\\n' >s.csv; touch 1 3; shoal run --csv s.csv ls {n}");
    ck_assert_str_eq(shell_ok("printf 'n\\n0\\n1\\n2\\n3\\n' >s.csv; touch 0 2; shoal run -k "
                              "--skip-done last --csv s.csv ls {n}"),
                     "0\n2\n");
}
END_TEST

START_TEST(a_job_waits_for_the_one_it_comes_after_and_says_why)
{
    pool_start(2, "--slots 1");
    const char *first =
        pool_submit("--name first 'until [ -e go ]; do sleep .05; done; echo made >part'");
    shell_ok("shoal submit --dir a1 --name second --after first cat part");
    assert_contains(shell_ok("shoal status second --json | jq .why"), first);
    ck_assert_str_eq(shell_ok("touch go; shoal wait second && shoal logs second"), "made\n");
    shell_result result = shell("shoal run --after $(shoal submit false) echo never");
    ck_assert(result.status != 0 && !result.out[0]);
    assert_contains(result.err, "which did not succeed");
}
END_TEST

START_TEST(pause_holds_a_job_and_priority_orders_jobs)
{
    pool_start(1, "--slots 1");
    pool_submit("'touch up; until [ -e go ]; do sleep .05; done'");
    shell_until("[ -e up ]");
    const char *held = pool_submit("--priority 9 'echo held >>order'");
    shell_ok("shoal submit --name low 'echo low >>order' && shoal submit --priority 5 'echo high "
             ">>order'");
    assert_contains(shell_ok("shoal status low"), "waiting for a free slot");
    shell_ok("shoal pause %.5s && touch go && shoal wait low && shoal resume %s && shoal wait %s",
             held, held, held);
    ck_assert_str_eq(shell_ok("xargs <order"), "high low held\n");
}
END_TEST

START_TEST(results_and_the_joblog_are_tables_in_which_text_stays_text)
{
    pool_start(1, "--slots 1");
    shell("printf 'status,x\\n=1+1,0\\n\"a,b\",3\\n' >s.csv; shoal run --joblog log --csv s.csv "
          "'exit {x}'");
    ck_assert_str_eq(
        shell_ok("shoal results last | sed 's/,a0,.*//'"),
        "task,status_1,x,status,exit,agent,attempt,run_s,peak_mb,started,error,script_version\n"
        "1,'=1+1,0,succeeded,0\n2,\"a,b\",3,failed,3\n");
    shell_ok("shoal results --json last | jq -e '.[0].status_1 == \"=1+1\" and .[1].peak_mb > 0'");
    ck_assert_str_eq(
        shell_ok("cut -f 1,2,7- log"),
        "Seq\tHost\tExitval\tSignal\tCommand\n1\ta0\t0\t0\texit 0\n2\ta0\t3\t0\texit 3\n");
    shell_ok("shoal status last --json | jq -e '.state == \"failed\" and .home == \"a0\" and "
             ".keepers == [\"a0\"] "
             "and [.total, .waiting, .running, .succeeded, .failed] == [2, 0, 0, 1, 1]'");
}
END_TEST

START_TEST(the_environment_shows_nowhere_and_goes_with_the_job)
{
    pool_start(3, "--slots 1");
    shell_ok("! TOKEN=$(rev <<<terces-a) shoal run --joblog log 'head -c 99999 /dev/zero; false' "
             ">/dev/null");
    shell_ok("! { shoal status; shoal status last; shoal status last --json; shoal results last; "
             "cat log *.log; } | grep a-secret");
    shell_until("[ $(grep -rl a-secret a? | cut -c2 | sort -u | wc -l) = 3 ]");
    shell_ok("shoal rm last");
    shell_until("! grep -rl a-secret a? && ! find a?/output a?/spool -type f | grep .");
    assert_contains(shell("shoal logs last").err, "no job");
}
END_TEST

START_TEST(a_disk_bound_refuses_work_and_only_the_user_removes_results)
{
    pool_start(1, "--slots 1 --max-disk 2M");
    shell_ok("shoal run head -c 3M /dev/zero >/dev/null");
    assert_contains(shell("shoal submit true").err, "shoal rm");
    shell_ok("shoal rm --older-than 1h && [ $(shoal logs last | wc -c) = 3145728 ] && shoal rm "
             "--older-than 0s");
    shell_until("shoal run true");
    pool_kill(0);
    pool_start_agent(0, "--slots 1 --keep-for 1s");
    shell_until("[ $(shoal status --json) = '[]' ]");
}
END_TEST

START_TEST(a_bar_shows_on_a_terminal_and_never_in_a_pipe)
{
    pool_start(1, "--slots 1");
    assert_contains(shell_ok("TERM=xterm script -qec 'shoal run sleep ::: .4 .4 .4 .4' /dev/null"),
                    "ETA");
    ck_assert_str_eq(shell_ok("shoal run sleep ::: .4 .4 2>&1"), "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, limits_and_resources_bound_what_runs_at_once);
    tcase_add_test(tests, tasks_go_only_where_they_can_run_and_get_gpus_of_their_own);
    tcase_add_test(tests, retries_count_attempts_in_all_and_halt_stops_the_rest);
    tcase_add_test(tests, failures_explain_themselves_and_only_they_run_again);
    tcase_add_test(tests, an_agent_that_alone_fails_a_job_stops_getting_its_tasks);
    tcase_add_test(tests, skip_done_matches_rows_by_their_values);
    tcase_add_test(tests, a_job_waits_for_the_one_it_comes_after_and_says_why);
    tcase_add_test(tests, pause_holds_a_job_and_priority_orders_jobs);
    tcase_add_test(tests, results_and_the_joblog_are_tables_in_which_text_stays_text);
    tcase_add_test(tests, the_environment_shows_nowhere_and_goes_with_the_job);
    tcase_add_test(tests, a_disk_bound_refuses_work_and_only_the_user_removes_results);
    tcase_add_test(tests, a_bar_shows_on_a_terminal_and_never_in_a_pipe);
}
