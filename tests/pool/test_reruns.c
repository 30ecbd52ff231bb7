/* What runs again, what does not, and what the user is told of it. */
#include "tests/support/latch.h"
#include "tests/support/suite.h"

/* `r` runs the rows a and b as a resume would, and prints those that really ran. */
#define RESUME \
    "r() { shoal run -k --name fit --skip-done fit \"$@\" ::: a b | tr -d '\\n'; echo -n /; }; "

static const struct {
    const char *script;
    const char *ran;
} changes[] = {
    {"r echo; r echo; cd sub; r echo; cd ..; r echo", "ab//ab//"},
    {"r echo; r printf; r --wd sub echo", "ab/ab/ab/"},
    {"r --in {} cat; touch a; echo B >b; r --in {} cat; r --in {} cat", "ab/B//"},
    {"r --in {} cat; rm a; r --in {} cat", "ab//"},
    {"cp -p b old; r --in {} cat; echo B >b; touch -r old b; r --in {} cat; mv old b; r --in {} "
     "cat",
     "ab/B/b/"},
    {"r --in sub echo; r --in sub echo; echo >sub/new; r --in sub echo", "ab//ab/"},
    {"head -c 5M /dev/zero | tee big >sub/big; f() { r --in big --in sub echo; }; f; f; "
     "echo >>sub/big; f; echo >>big; f",
     "ab//ab/ab/"},
    {"f() { r --in . --joblog +log 'tee {}.out <{}'; }; f; f; f", "ab///"},
    {"r --env S=1 echo; r --env S=1 echo; r --env S=2 echo", "ab//ab/"},
    {"f() { r 'echo $S{}'; }; S=1 f; S=1 OTHER=2 f; S=2 f", "1a1b//2a2b/"},
    {"f() { g; }; g() { echo 1; }; export -f f g; r f; r f; g() { echo 2; }; r f", "11//22/"},
    {"echo 'echo 1' >s.sh; r sh s.sh; r sh s.sh; echo 'echo 2' >s.sh; r sh s.sh", "11//22/"},
};

START_TEST(only_the_same_work_counts_as_done)
{
    pool_start(1, "--slots 2");
    shell_result result =
        shell("mkdir -p work/sub; cd work; echo a >a; echo b >b; " RESUME "%s", changes[_i].script);
    ck_assert_str_eq(result.err, "");
    ck_assert_str_eq(result.out, changes[_i].ran);
}
END_TEST

START_TEST(a_resume_runs_each_row_once_as_rows_are_added)
{
    pool_start(1, "--slots 2");
    static const char *const forms[] = {"--name fit --skip-done fit --in .", "--skip-done last"};
    shell_ok("mkdir work; cd work; echo n >s.csv; echo 0 >>s.csv; "
             "shoal run --name fit --csv s.csv %s 'echo {n} | tee {n}.out' >../ran; "
             "for n in 1 2 3; do echo $n >>s.csv; for again in 1 2; do "
             "shoal run %s --csv s.csv 'echo {n} | tee {n}.out' >>../ran || exit; done; done",
             _i ? "" : "--in .", forms[_i]);
    ck_assert_str_eq(shell_ok("xargs <ran"), "0 1 2 3\n");
    assert_contains(shell("shoal run --name fit --skip-done fti true").err, "no job \"fti\"");
}
END_TEST

START_TEST(rows_that_are_under_way_are_waited_for_and_not_doubled)
{
    static const char resume[] =
        "--name fit --skip-done fit 'echo {} >>starts; "
        "until [ {} = 3 -o -e go ]; do sleep .05; done; [ {} != 2 -o -e mended ]'";
    pool_start(1, "--slots 4");
    const char *first = shell_ok("shoal submit %s ::: 1 2", resume);
    ck_assert_str_eq(shell_ok("shoal submit %s ::: 1 2", resume), first);
    shell_ok("shoal submit %s ::: 1 2 3; shoal submit --name next --after fit true", resume);
    shell_until("shoal status fit --json | jq -e '.state == \"succeeded\"'");
    ck_assert_int_eq(shell("shoal wait fit & touch go; wait $!").status, 1);
    assert_contains(shell("shoal wait next").err, "which did not succeed");

    shell_ok("rm go; touch mended; shoal submit %s ::: 1 2 3", resume);
    shell_ok(
        "shoal run %s ::: 1 2 3 4 & until grep -q 4 starts; do sleep .05; done; touch go; wait $! "
        "&& shoal status --json | jq -e 'all(.running + .waiting == 0)'",
        resume);
    ck_assert_str_eq(shell_ok("sort starts | xargs"), "1 2 2 3 4\n");
}
END_TEST

START_TEST(a_row_whose_file_was_not_delivered_is_not_done)
{
    pool_start(1, "--slots 1");
    static const char run[] = "shoal run --name fit --skip-done fit --out {} touch ::: a";
    ck_assert_int_eq(shell("mkdir a; %s", run).status, 255);
    assert_contains(shell("rmdir a; %s", run).err, "was not delivered; take its files with");
    shell_ok("shoal fetch fit && %s && [ -f a ]", run);
}
END_TEST

static const char *const commands[] = {"./fit.sh", "sh fit.sh",
                                       "'cat /dev/null; sh fit.sh {} >>log'"};

START_TEST(tasks_that_ran_different_versions_of_a_script_are_told_apart)
{
    pool_start(1, "--slots 1");
    shell_ok(
        "echo '[ $1 != 2 ] || sed -i s/old/new/ fit.sh # old' >fit.sh; chmod +x fit.sh; touch log");
    ck_assert_str_eq(shell_ok("shoal run %s ::: 1 3 2>&1", commands[_i]), "");
    shell_result result = shell("shoal wait $(shoal submit %s ::: 1 2 3)", commands[_i]);
    ck_assert_int_eq(result.status, 0);
    assert_contains(result.err, "different versions of");
    assert_contains(result.err, "fit.sh: 2 ran v");
    shell_ok(
        "shoal results --json last | jq -e 'map(.script_version) | .[0] == .[1] and .[1] != .[2]'");
}
END_TEST

START_TEST(retry_says_that_a_shipped_file_has_changed)
{
    pool_start(1, "--slots 1");
    shell("mkdir -p work/lib; cd work; echo 'touch lib/made$1; [ $1 = 1 ]' >lib/fit; touch 1 2; "
          "shoal run --in lib --in {} sh lib/fit ::: 1 2; echo >1");
    shell_result same = shell("shoal retry last; shoal wait last");
    ck_assert_msg(!strstr(same.err, "changed"), "%s", same.err);
    shell_result mended = shell("echo true >work/lib/fit; echo >work/2; shoal retry last");
    assert_contains(mended.err, "lib/fit, 2 have changed");
    assert_contains(mended.err, "submit the job again");
}
END_TEST

START_TEST(run_and_wait_name_the_tasks_that_were_started_again)
{
    pool_start(3, "--slots 1");
    latch_close();
    shell_ok("{ shoal run --on a2 --array 1-1 ./task; echo $? >status; } >/dev/null 2>said &");
    latch_await(1);
    pool_kill(2);
    pool_start_agent(2, "--slots 1");
    latch_finish(0, 1);
    shell_until("[ $(cat status) = 0 ]");
    const char *said = shell_ok("cat said");
    assert_contains(said, "1 task was started again after a fault");
    assert_contains(said, shell_ok("shoal status last --json | jq -j '.id + \".1\"'"));
    assert_contains(shell("shoal wait last").err, "1 task was started again after a fault");
    ck_assert_str_eq(shell_ok("shoal run --retries 2 '[ $SHOAL_ATTEMPT = 2 ]' 2>&1"), "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(tests, only_the_same_work_counts_as_done, 0, G_N_ELEMENTS(changes));
    tcase_add_loop_test(tests, a_resume_runs_each_row_once_as_rows_are_added, 0, 2);
    tcase_add_test(tests, rows_that_are_under_way_are_waited_for_and_not_doubled);
    tcase_add_test(tests, a_row_whose_file_was_not_delivered_is_not_done);
    tcase_add_loop_test(tests, tasks_that_ran_different_versions_of_a_script_are_told_apart, 0,
                        G_N_ELEMENTS(commands));
    tcase_add_test(tests, retry_says_that_a_shipped_file_has_changed);
    tcase_add_test(tests, run_and_wait_name_the_tasks_that_were_started_again);
}
