/* scripts/chaos, and that its judge can say no. */
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define CHAOS "SHOAL_BIN=$(dirname $(command -v shoal)) TMPDIR=$PWD '" SOURCE_DIR "/scripts/chaos'"
#define JUDGE "awk -v figures=figures -f '" SOURCE_DIR "/scripts/lib/chaos/judge.awk'"

static const char sound_evidence[] = "job 0 2\n"
                                     "start 1 1 a0 100\n"
                                     "start 1 2 a1 200\n"
                                     "end 1.5 2 a1 200\n"
                                     "fault 2 kill a0 home\n"
                                     "start 6.5 1 a1 300\n"
                                     "end 7 1 a1 300\n"
                                     "result 0 1 a1 300\n"
                                     "result 2 2 a1 200\n1\n2\n";

static const struct {
    const char *edit;
    const char *verdict;
} breaches[] = {
    {"/^result 0/d", "task 1 has no result"},
    {"/^result 0/p", "task 1 is repeated"},
    {"/^fault/d", "task 1 started twice, with no fault"},
    {"/^end 7/i overlap 6.5 1 a1 300", "while an earlier attempt ran"},
    {"/^end 7/a start 8 2 a1 400", "task 2 ran again after its result"},
    {"/^end 7/d", "task 1 has a result, but never ended"},
    {"$d", "task 2 has damaged output"},
    {"s/^1$/7/", "task 2 has damaged output"},
    {"$a orphan 9 101", "process 101 outlived the job"},
    {"/^fault/c mourned 0 a1", "a1 was thought dead"},
    {"d", "no job was submitted"},
};

START_TEST(the_judge_passes_sound_evidence_and_finds_each_breach)
{
    ck_assert(g_file_set_contents("evidence", sound_evidence, -1, NULL));
    ck_assert_str_eq(shell_ok(JUDGE " evidence"),
                     "2 tasks, 1 faults; 0 lost, 1 repeated, 0 overlapping, 0 orphans; "
                     "tasks restarted in 4.5 s; job moving in 4.5 s\n");
    for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++) {
        shell_result judged = shell("sed '%s' evidence | " JUDGE, breaches[i].edit);
        ck_assert_int_eq(judged.status, 1);
        assert_contains(judged.out, breaches[i].verdict);
    }
}
END_TEST

START_TEST(a_seed_always_gives_the_same_scenario)
{
    const char *first = shell_ok(CHAOS " --print --seed 1");
    ck_assert_str_eq(shell_ok(CHAOS " --print --seed 1"), first);
    ck_assert_str_ne(shell_ok(CHAOS " --print --seed 2"), first);
}
END_TEST

START_TEST(a_scenario_with_an_unknown_step_is_refused)
{
    shell_result refused = shell("printf 'pool 3 1\\njob 9 1\\nmaim home\\n' >s; " CHAOS " s");
    ck_assert_int_eq(refused.status, 2);
    assert_contains(refused.err, "\"maim home\" cannot be step 3");
}
END_TEST

START_TEST(a_pool_keeps_its_promises_through_a_scenario)
{
    shell_ok("printf '%%s\\n' 'pool 4 1' 'job 40 0.2' 'delay 20ms' 'restart runner' "
             "'partition keeper' 'sleep 0.5' mend 'wipe home' mend >s");
    assert_contains(shell_ok(CHAOS " --report r s"), "The promises held in 1 of 1 runs.");
    ck_assert_str_eq(shell_ok("ls"), "r\ns\n");
    ck_assert_str_eq(shell_ok("xmllint --xpath '//section[h2=\"Faults\"]//td[4]/text()' r"),
                     "messages are delayed by 20ms\nis killed and started again\n"
                     "is cut off from the rest\nis killed and wiped, as the home\n");
}
END_TEST

START_TEST(a_run_that_loses_tasks_fails_and_keeps_the_evidence)
{
    shell_result run = shell("printf 'pool 1 1\\njob 3 9\\nwipe home\\nmend\\n' >s; " CHAOS " s");
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.out, "3 lost");
    shell_ok("grep wipe shoal-chaos-*/0/evidence");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, shell_enter, shell_leave);
    tcase_add_test(tests, the_judge_passes_sound_evidence_and_finds_each_breach);
    tcase_add_test(tests, a_seed_always_gives_the_same_scenario);
    tcase_add_test(tests, a_scenario_with_an_unknown_step_is_refused);
    tcase_add_test(tests, a_pool_keeps_its_promises_through_a_scenario);
    tcase_add_test(tests, a_run_that_loses_tasks_fails_and_keeps_the_evidence);
}
