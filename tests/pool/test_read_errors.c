/* Reads of a sound store that the system fails. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <errno.h>

static const int errors[] = {ENOMEM, EIO};

static void start_faulty_agent(void)
{
    g_autofree char *plan = g_canonicalize_filename("plan", NULL);
    g_setenv("FAILING_READS", plan, TRUE);
    g_setenv("LD_PRELOAD", FAILING_READS_LIBRARY, TRUE);
    g_setenv("ASAN_OPTIONS", "verify_asan_link_order=0", TRUE);
    pool_start_agent(0, "--slots 1");
    g_unsetenv("LD_PRELOAD");
}

static void fail_reads(int error, int passed, int failed)
{
    shell_ok("echo %d %d %d >plan.new && mv plan.new plan", error, passed, failed);
}

static void expect_sound_store(void)
{
    shell_ok("read _ _ left <plan && [ $left = 0 ] && ! ls a0/*damaged* && ! grep 'over' a0.log");
}

/* The job `kept` has more output in the store than SQLite caches. Its last task fails. */
static void fill_store(void)
{
    start_faulty_agent();
    shell_ok("! shoal run -k --name kept --array 1-400 "
             "'seq {} $(({} + 2200)); [ {} != 400 ] || [ -e mended ]' >out");
}

START_TEST(one_failed_read_changes_no_answer)
{
    fill_store();
    const char *commands[] = {"logs kept", "logs -f kept", "results kept", "export kept"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        shell_ok("shoal %s >right", commands[i]);
        for (int passed = 0; passed <= 100; passed += 100) {
            fail_reads(errors[_i], passed, 1);
            shell_ok("shoal %s >seen && cmp seen right", commands[i]);
            expect_sound_store();
        }
    }
    fail_reads(errors[_i], 20, 1);
    assert_contains(shell("touch mended; shoal retry kept").err, " 1 task will run again");
    expect_sound_store();
    shell_ok("shoal wait kept && shoal logs kept | cmp - out");
}
END_TEST

START_TEST(nor_does_it_cut_a_snapshot_short)
{
    fill_store();
    fail_reads(errors[_i], 100, 1);
    pool_start_agent(1, "--slots 1");
    pool_start_agent(2, "--slots 1");
    shell_until("shoal status kept --json | jq -e '.would_not_survive | test(\"machine\")'");
    expect_sound_store();
    pool_kill(0);
    shell_ok("shoal logs kept --dir a1 | cmp - out");
}
END_TEST

/* SQLite rolls back what is written and not yet committed, which includes the latest results. */
START_TEST(nor_does_it_lose_what_was_just_written)
{
    fill_store();
    shell_ok("shoal run --name new echo fresh");
    fail_reads(errors[_i], 20, 1);
    shell_ok("shoal logs kept | cmp - out");
    expect_sound_store();
    ck_assert_str_eq(shell_ok("shoal logs new"), "fresh\n");
}
END_TEST

START_TEST(nor_does_it_set_the_store_aside_at_a_start)
{
    fill_store();
    for (int passed = 0; passed < 2000; passed = 6 * passed + 1) {
        pool_kill(0);
        fail_reads(errors[_i], passed, 1);
        start_faulty_agent();
        expect_sound_store();
    }
    shell_ok("shoal logs kept | cmp - out");
}
END_TEST

START_TEST(reads_that_go_on_failing_are_an_error_with_its_cause)
{
    fill_store();
    fail_reads(EIO, 0, 1000000);
    shell_ok("(shoal logs kept >seen 2>said; echo $? >status) &>/dev/null &");
    shell_until("grep 'a0 cannot .*store.db: Input/output error' said");
    fail_reads(EIO, 0, 0);
    shell_until("grep -x 0 status");
    shell_ok("cmp seen out");

    pool_kill(0);
    fail_reads(EIO, 0, 1000000);
    shell_result start = shell("LD_PRELOAD=" FAILING_READS_LIBRARY " shoal agent --key pool.key");
    ck_assert_int_eq(start.status, 255);
    assert_contains(start.err, "check that disk");
    fail_reads(EIO, 0, 0);
    start_faulty_agent();
    expect_sound_store();
    shell_ok("shoal logs kept | cmp - out");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(tests, one_failed_read_changes_no_answer, 0, 2);
    tcase_add_loop_test(tests, nor_does_it_cut_a_snapshot_short, 0, 2);
    tcase_add_loop_test(tests, nor_does_it_lose_what_was_just_written, 0, 2);
    tcase_add_loop_test(tests, nor_does_it_set_the_store_aside_at_a_start, 0, 2);
    tcase_add_test(tests, reads_that_go_on_failing_are_an_error_with_its_cause);
}
