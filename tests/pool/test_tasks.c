/* What a task finds when it starts, and how it ends. */
#include "common/threads.h"
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <unistd.h>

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

START_TEST(python_is_unbuffered_and_thread_counts_follow_cpus_unless_the_submitter_chose)
{
    static const char show[] =
        "'echo $PYTHONUNBUFFERED:$OMP_NUM_THREADS:$MKL_NUM_THREADS:$NUMBA_NUM_THREADS'";
    for (const thread_variable *each = thread_variables; each->name; each++)
        g_unsetenv(each->name);
    g_unsetenv("PYTHONUNBUFFERED");
    pool_start(1, "--slots 3");
    ck_assert_str_eq(shell_ok("shoal run --cpus 2 %s", show), "1:2:2:2\n");
    ck_assert_str_eq(shell_ok("PYTHONUNBUFFERED= OMP_NUM_THREADS=7 shoal run %s", show), ":7::1\n");
    ck_assert_str_eq(shell_ok("shoal run --env OMP_NUM_THREADS={} %s ::: 5", show), "1:5::1\n");
    ck_assert_str_eq(shell_ok("shoal run shoal run --cpus 2 %s", show), "1:2:2:2\n");
}
END_TEST

START_TEST(a_task_has_the_submitters_limits_as_far_as_the_agents_allow)
{
    pool_start(1, "--slots 1");
    shell_ok("ulimit -Ss $(ulimit -Hs); ulimit -Sn 300; ulimit -t 77; "
             "cmp <(shoal run 'ulimit -Sa; ulimit -Ha') <(ulimit -Sa; ulimit -Ha)");
    shell_ok("cmp <(shoal run 'ulimit -a') <(ulimit -a)");

    pool_start_agent_under("prlimit --stack=4000000", 1, "--slots 1");
    pool_await(2);
    shell_result result = shell("ulimit -Ss 8000; shoal run --on a1 'ulimit -s; kill -SEGV $$'");
    ck_assert_str_eq(result.out, "3906\n");
    assert_contains(result.err, "hard limit on stack size is below the submitter's");
}
END_TEST

START_TEST(an_agent_that_starts_on_demand_is_quiet_and_keeps_no_limit_of_that_command)
{
    static const char show[] =
        "grep -hE 'Cpus_allowed:|cpu time|Max file size' /proc/$p/status /proc/$p/limits";
    ck_assert_str_eq(
        shell_ok("ulimit -St 99; ulimit -Sf 999999; core=$(taskset -cp $$ | grep -o '[0-9]*$'); "
                 "taskset -c $core shoal run true 2>&1"),
        "");
    const char *agents = shell_ok("p=$(shoal peers --json | jq '.[0].pid'); %s", show);
    ck_assert_str_eq(
        agents,
        shell_ok("taskset -cp 0-1023 $$ >/dev/null; ulimit -St hard; ulimit -Sf hard; p=$$; %s",
                 show));
}
END_TEST

START_TEST(no_task_runs_without_a_group_of_its_submitter)
{
    if (geteuid() != 0) {
        fputs("skipped: only root may choose its groups\n", stderr);
        return;
    }
    pool_start(1, "--slots 1");
    assert_contains(shell("setpriv --groups 4242 shoal run touch ran").err,
                    "a0 was started without the submitter's group 4242");
    assert_contains(shell("setpriv --regid 4242 --keep-groups shoal run touch ran").err,
                    "a0 does not run under the submitter's group 4242");
    pool_start_agent_under("setpriv --regid 4242 --keep-groups", 1, "--slots 1");
    pool_await(2);
    ck_assert_str_eq(shell_ok("[ ! -e ran ] && setpriv --regid 4242 --keep-groups shoal run id -g"),
                     "4242\n");
}
END_TEST

START_TEST(a_command_means_the_same_in_every_form)
{
    static const char *const forms[] = {"$c ::: 'a b'", "$c {} ::: 'a b'", "\"$c {}\" ::: 'a b'",
                                        "{1} {2} ::: $c ::: 'a b'", "--in plain $c 'a b'"};
    pool_start(1, "--slots 1");
    shell_ok("echo 'v=(\"$@\"); echo \"[${v[0]}]\"' >plain; chmod +x plain");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        ck_assert_str_eq(shell_ok("f() { echo \"[$1]\"; }; ls() { f \"$@\"; }; export -f f ls; "
                                  "for c in ./plain f ls; do shoal run %s || exit; done",
                                  forms[i]),
                         "[a b]\n[a b]\n[a b]\n");
}
END_TEST

static const char *const unrunnable[][2] = {
    {"printf '#!/bin/sh\\r\\ntrue\\r\\n' >p", "its lines end in CRLF"},
    {"printf '#!/usr/bin/env bash\\r\\ntrue\\r\\n' >p", "its lines end in CRLF"},
    {"cp /bin/true p; printf '\\2' | dd of=p bs=1 seek=18 conv=notrunc",
     "another kind of processor"},
    {"printf '#! /no/python -u\\n' >p", "the interpreter /no/python, which is missing"},
    {"printf 'MZ\\0\\0\\ntouch ran\\n' >p", "no program for this system"},
};

/* In a script, the shell names the last two causes by itself. */
START_TEST(a_program_that_cannot_start_gets_its_true_cause)
{
    pool_start(1, "--slots 1");
    for (size_t i = 0; i < G_N_ELEMENTS(unrunnable); i++) {
        shell_result result = shell("%s; chmod +x p; shoal run ./p", unrunnable[i][0]);
        ck_assert_int_eq(result.status, 127);
        assert_contains(result.err, "no agent can run it: a0 cannot start ./p");
        assert_contains(result.err, unrunnable[i][1]);
        if (i < 3)
            assert_contains(shell("shoal run './p | cat'").err, unrunnable[i][1]);
    }
    shell_ok("[ ! -e ran ]");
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
    tcase_add_test(tests,
                   python_is_unbuffered_and_thread_counts_follow_cpus_unless_the_submitter_chose);
    tcase_add_test(tests, a_task_has_the_submitters_limits_as_far_as_the_agents_allow);
    tcase_add_test(tests,
                   an_agent_that_starts_on_demand_is_quiet_and_keeps_no_limit_of_that_command);
    tcase_add_test(tests, no_task_runs_without_a_group_of_its_submitter);
    tcase_add_test(tests, a_command_means_the_same_in_every_form);
    tcase_add_test(tests, a_program_that_cannot_start_gets_its_true_cause);
    tcase_add_test(tests, the_exit_status_is_the_tasks_or_the_number_that_failed);
    tcase_add_test(tests, cancel_ends_the_whole_tree_and_no_other_task);
    tcase_add_test(tests, a_timeout_ends_the_whole_tree);
    tcase_add_test(tests, ctrl_c_cancels_run_but_a_hangup_does_not_and_wait_only_detaches);
    tcase_add_test(tests, what_exists_nowhere_fails_promptly_and_by_name);
    tcase_add_test(tests, an_agent_that_lacks_the_directory_or_the_program_is_left_out);
    tcase_add_test(tests, long_output_comes_back_unchanged_and_too_much_fails_only_its_task);
    tcase_add_test(tests, logs_follows_a_task_while_it_runs);
}
