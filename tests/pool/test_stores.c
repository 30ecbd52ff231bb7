/* Stores that cannot be written, are damaged, or have much to delete. */
#include "tests/support/latch.h"
#include "tests/support/suite.h"

#include <signal.h>

/* For the agent and its wardens, every write to a file fails as on a full disk. */
static void limit_files(int agent, const char *bytes)
{
    shell_ok("for pid in $(cat a%d.pid) $(pgrep -P $(cat a%d.pid)); do "
             "prlimit --pid $pid --fsize=%s: || exit; done",
             agent, agent, bytes);
}

START_TEST(a_store_that_cannot_be_written_refuses_jobs_and_loses_nothing)
{
    pool_start(1, "--slots 1");
    latch_close();
    shell_ok("FREE=5 shoal submit --array 1-10 ./task");
    latch_await(1);
    limit_files(0, "0");
    shell_result refused = shell("shoal submit touch refused");
    ck_assert_int_eq(refused.status, 255);
    assert_contains(refused.err, "cannot write");

    limit_files(0, "unlimited");
    if (_i) {
        pool_kill(0);
        pool_start_agent(0, "--slots 1");
    }
    shell_until("! shoal peers 2>&1 | grep 'cannot write'");
    latch_finish(0, 10);
    shell_ok("shoal run true && [ ! -e refused ]");
}
END_TEST

START_TEST(the_others_go_on_without_a_home_that_cannot_write)
{
    pool_start(3, "--slots 1");
    latch_close();
    pool_submit("--array 1-20 ./task");
    latch_await(3);
    limit_files(0, "0");
    latch_finish(1, 20);
    limit_files(0, "unlimited");
    pool_await(3);
    shell_until("shoal run --on a0 true");
}
END_TEST

START_TEST(short_output_needs_no_disk_at_its_runner)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run true && prlimit --pid $(pgrep -P $(cat a0.pid)) --fsize=0:");
    ck_assert_str_eq(shell_ok("shoal run 'echo one; sleep 0.5; echo two'"), "one\ntwo\n");
    assert_contains(shell("shoal run seq 9000").err, "cannot be written to the agent's disk");
}
END_TEST

/* The job `kept` has 10 KB of output a task, which is short enough to be in the stores. */
static void fill_stores(int tasks)
{
    pool_start(3, "--slots 1");
    shell_ok("shoal run -k --name kept --array 1-%d 'seq {} $(({} + 2200))' >out", tasks);
}

static void zero_8_kilobytes(const char *file, const char *end_file)
{
    shell_ok("dd if=/dev/zero of=%s bs=8192 count=1 conv=notrunc oflag=seek_bytes "
             "seek=$(($(cat %s) - 8192))",
             file, end_file);
}

static void expect_recovery(void)
{
    shell_until("grep 'the store is damaged, and has been set aside' a0.log");
    shell_ok("ls a0/store.db.damaged-*");
    shell_until("shoal logs kept | cmp - out");
    shell_until("shoal status kept --json | jq -e '.would_not_survive | test(\"machine\")'");
    shell_ok("shoal run --dir a1 --on a0 true");
}

START_TEST(a_store_with_a_zeroed_end_is_set_aside_and_filled_again)
{
    fill_stores(30);
    shell_ok("shoal down --now && stat -c %%s a0/store.db >end");
    pool_kill(0);
    zero_8_kilobytes("a0/store.db", "end");
    pool_start_agent(0, "--slots 1");
    expect_recovery();
}
END_TEST

/* The very end may hold only what was never synced, and no one misses that. */
START_TEST(so_is_one_whose_write_ahead_log_is_zeroed_before_its_last_job)
{
    fill_stores(10);
    shell_ok("stat -c %%s a0/store.db-wal >end && shoal run true");
    pool_kill(0);
    zero_8_kilobytes("a0/store.db-wal", "end");
    pool_start_agent(0, "--slots 1");
    expect_recovery();
}
END_TEST

/* There is more than SQLite caches, so reading the job meets the damage. */
START_TEST(so_is_one_that_is_damaged_under_a_running_agent)
{
    fill_stores(400);
    pool_signal(0, SIGSTOP);
    shell_ok("for file in a0/store.db a0/store.db-wal; do shred -n 0 -zx $file || exit; done");
    pool_signal(0, SIGCONT);
    shell_ok("shoal logs kept | cmp - out");
    expect_recovery();
}
END_TEST

START_TEST(deleting_a_million_results_while_busy_gets_no_agent_thought_dead)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run --name old true && shoal down");
    pool_kill(0);
    shell_ok("sqlite3 a0/store.db 'INSERT INTO items SELECT shelf, log, job, value, version, "
             "checksum, body FROM items, generate_series(2, 1000000) WHERE shelf = 7'");
    shell_ok("[ $(stat -c %%s a0/store.db) -gt 50000000 ]");
    pool_start(2, "--slots 1");
    latch_close();
    pool_submit("--array 1-4 ./task");
    latch_await(2);
    shell_ok("shoal rm old && timeout 90 sh -c 'until [ $(stat -c %%s a0/store.db) -lt 1000000 ]; "
             "do sleep 0.2; done'");
    latch_finish(1, 4);
    ck_assert_int_eq(latch_count_starts(), 4);
    shell_ok("! grep dead a?.log");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(tests, a_store_that_cannot_be_written_refuses_jobs_and_loses_nothing, 0, 2);
    tcase_add_test(tests, the_others_go_on_without_a_home_that_cannot_write);
    tcase_add_test(tests, short_output_needs_no_disk_at_its_runner);
    tcase_add_test(tests, a_store_with_a_zeroed_end_is_set_aside_and_filled_again);
    tcase_add_test(tests, so_is_one_whose_write_ahead_log_is_zeroed_before_its_last_job);
    tcase_add_test(tests, so_is_one_that_is_damaged_under_a_running_agent);
    tcase_add_test(tests, deleting_a_million_results_while_busy_gets_no_agent_thought_dead);
}
