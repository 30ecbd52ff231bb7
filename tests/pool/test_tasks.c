/* What a task finds when it starts, and how it ends. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#define TREE "'sleep 99 & setsid sleep 99 & (trap \"\" TERM; sleep 99) & touch up; wait'"

START_TEST(a_task_has_the_submitters_environment_and_clean_descriptors_and_signals)
{
    g_setenv("LEAK", "1", TRUE);
    pool_start(1, "--slots 2 --gpus 0");
    g_unsetenv("LEAK");
    g_unsetenv("OMP_NUM_THREADS");
    ck_assert_str_eq(
        shell_ok(
            "X='a b' SSH_X=1 SLURM_X=1 shoal run --env Y=2 --cpus 2 "
            "'echo \"$X|$Y|${LEAK-}${SSH_X-}${SLURM_X-}|$SHOAL_AGENT.$SHOAL_TASK.$SHOAL_ATTEMPT|"
            "$OMP_NUM_THREADS|${CUDA_VISIBLE_DEVICES-unset}\"; cat'"),
        "a b|2||a0.1.1|2|\n");
    shell_ok("[ $(shoal run printenv SHOAL_JOB) = $(shoal status last --json | jq -r .id) ]");
    ck_assert_str_eq(shell_ok("OMP_NUM_THREADS=7 shoal run printenv OMP_NUM_THREADS"), "7\n");
    ck_assert_str_eq(shell_ok("shoal run ls /proc/self/fd"), "0\n1\n2\n3\n");
    ck_assert_str_eq(
        shell_ok("shoal run grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -f2 | uniq"),
        "0000000000000000\n");
    ck_assert_str_eq(shell_ok("umask 027; shoal run umask"), "0027\n");
    shell_ok(
        "mkdir sub; cd sub; [ $(shoal run pwd) = $PWD ] && [ $(shoal run --wd .. pwd) = $OLDPWD ]");
}
END_TEST

START_TEST(the_exit_status_is_the_tasks_or_the_number_that_failed)
{
    pool_start(1, "--slots 2");
    ck_assert_int_eq(shell("shoal run 'exit 7'").status, 7);
    ck_assert_int_eq(shell("shoal wait last").status, 7);
    ck_assert_int_eq(shell("shoal run 'kill -USR1 $$'").status, 138);
    ck_assert_int_eq(shell("shoal run exit ::: 0 5 6").status, 2);
    ck_assert_str_eq(shell("shoal wait last && echo next").out, "");
    ck_assert_int_eq(shell("shoal run --array 1-256 false").status, 101);
    ck_assert_int_eq(shell("shoal run {} x ::: true nosuch").status, 1);
    ck_assert_int_eq(shell("shoal run echo a >/dev/full").status, 255);
    ck_assert_str_eq(shell_ok("shoal run '(sleep .3; echo late; exit 1) & echo early'"),
                     "early\nlate\n");
}
END_TEST

START_TEST(cancel_ends_the_whole_tree_and_no_other_task)
{
    pool_start(2, "--slots 1");
    const char *other = pool_submit("--on a0 'until [ -e go ]; do sleep .1; done'");
    const char *job = pool_submit(TREE);
    shell_until("[ -e up ]");
    ck_assert_int_ge(pool_count_task_processes(), 5);
    shell_ok("shoal cancel %s && touch go && shoal wait %s", job, other);
    ck_assert_int_eq(pool_count_task_processes(), 0);
    assert_contains(shell_ok("shoal status %s --json", job), "\"state\": \"cancelled\"");
    ck_assert_int_ne(shell("shoal wait %s", job).status, 0);
}
END_TEST

START_TEST(a_timeout_ends_the_whole_tree)
{
    pool_start(1, "--slots 1");
    shell_result result = shell("shoal run --timeout 500ms " TREE);
    ck_assert_int_eq(result.status, 143);
    assert_contains(result.err, "timed out");
    ck_assert_int_eq(pool_count_task_processes(), 0);
}
END_TEST

START_TEST(ctrl_c_cancels_run_but_a_hangup_does_not_and_wait_only_detaches)
{
    pool_start(1, "--slots 2");
    const char *signal_it = "rm -f up; shoal run " TREE " & until [ -e up ]; do sleep .05; done";
    ck_assert_int_eq(shell("%s; kill -INT $!; wait $!", signal_it).status, 130);
    ck_assert_int_eq(pool_count_task_processes(), 0);
    ck_assert_int_eq(shell("%s; kill -HUP $!; wait $!", signal_it).status, 129);
    shell("timeout -s INT .5 shoal wait last; timeout -s INT .5 shoal logs -f last");
    assert_contains(shell_ok("shoal status last --json"), "\"state\": \"running\"");
}
END_TEST

START_TEST(what_exists_nowhere_fails_promptly_and_by_name)
{
    pool_start(2, "--slots 1");
    shell_result result = shell("shoal run no-such-program {} ::: a b c");
    ck_assert_int_eq(result.status, 3);
    assert_contains(result.err, "cannot find the program no-such-program");
    assert_contains(shell("shoal run --wd /no/such/folder true").err, "/no/such/folder");
    assert_contains(shell("touch plain; shoal run ./plain").err, "may not execute ./plain");
    shell_ok("echo 'echo mended' >plain; chmod +x plain; shoal retry last && shoal wait last");
    ck_assert_str_eq(shell_ok("shoal logs last"), "mended\n");
}
END_TEST

static const struct {
    const char *run;
    const char *said;
} lacks[] = {
    {"cd hidden/work && shoal run", "a1 is not used: it cannot enter the directory"},
    {"cd hidden && shoal run", "a1 is not used: it does not share the directory"},
    {"CONDA_PREFIX=$PWD/hidden/work shoal run", "a1 is not used: it lacks"},
    {"PATH=$PWD/hidden/work:$PATH shoal run helper", "a1 is not used: it cannot find the program"},
};

/* a1 runs in a mount namespace, in which an empty file system lies over the folder `hidden`. */
START_TEST(an_agent_that_lacks_the_directory_or_the_program_is_left_out)
{
    pool_start(1, "--slots 1");
    shell_ok("mkdir -p hidden/work; printf '#!/bin/sh\\nexec \"$@\"\\n' >hidden/work/helper; "
             "chmod +x hidden/work/*");
    if (!pool_start_blinkered_agent(1, "--slots 1"))
        return;
    pool_await(2);
    for (size_t i = 0; i < G_N_ELEMENTS(lacks); i++) {
        shell_result result =
            shell("%s sh -c 'sleep .2; echo $SHOAL_AGENT' ::: 1 2 3 4", lacks[i].run);
        ck_assert_str_eq(result.out, "a0\na0\na0\na0\n");
        assert_contains(result.err, lacks[i].said);
        assert_contains(shell_ok("shoal status last"), lacks[i].said);
    }
    ck_assert_str_eq(shell_ok("cd hidden; shoal run --dir ../a1 echo alone 2>&1"), "alone\n");
    ck_assert_str_eq(shell_ok("shoal run --on a1 --wd hidden printenv SHOAL_AGENT"), "a1\n");
}
END_TEST

START_TEST(long_output_comes_back_unchanged_and_too_much_fails_only_its_task)
{
    pool_start(3, "--slots 1");
    shell_ok(
        "head -c 3000000 /dev/urandom >data; shoal run -k 'head -c {} data; head -c {} data >&2' "
        "::: 0 16384 16385 3000000 >out 2>err");
    shell_ok(
        "for n in 16384 16385 3000000; do head -c $n data; done >all; cmp all out && cmp all err");
    shell_ok("shoal logs last --dir a2 2>/dev/null | cmp - all && shoal logs --stderr last.4 | cmp "
             "- data");
    shell_ok("shoal logs last 2>/dev/null | head -c 1 && shoal peers");

    shell_result result = shell("shoal run -k --max-output 1M ::: yes 'echo fine' | tail -n 1");
    ck_assert_str_eq(result.out, "fine\n");
    assert_contains(result.err, "1 of 2 tasks failed");
    assert_contains(result.err, "more than the limit of 1.0");
}
END_TEST

START_TEST(logs_follows_a_task_while_it_runs)
{
    pool_start(2, "--slots 1");
    pool_submit("--on a1 'echo early; until [ -e go ]; do sleep .05; done; echo late'");
    shell_ok("shoal logs -f last >seen & until grep -q early seen; do sleep .05; done; touch go; "
             "wait $!");
    ck_assert_str_eq(shell_ok("cat seen"), "early\nlate\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_task_has_the_submitters_environment_and_clean_descriptors_and_signals);
    tcase_add_test(tests, the_exit_status_is_the_tasks_or_the_number_that_failed);
    tcase_add_test(tests, cancel_ends_the_whole_tree_and_no_other_task);
    tcase_add_test(tests, a_timeout_ends_the_whole_tree);
    tcase_add_test(tests, ctrl_c_cancels_run_but_a_hangup_does_not_and_wait_only_detaches);
    tcase_add_test(tests, what_exists_nowhere_fails_promptly_and_by_name);
    tcase_add_test(tests, an_agent_that_lacks_the_directory_or_the_program_is_left_out);
    tcase_add_test(tests, long_output_comes_back_unchanged_and_too_much_fails_only_its_task);
    tcase_add_test(tests, logs_follows_a_task_while_it_runs);
}
