/* A job's environment leaves the disks once nothing of the job can run again. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#define WITH_SECRET "TOKEN=$(rev <<<terces-a) "

static void await_erasure(void)
{
    shell_until("! grep -rl a-secret a?");
}

static void await_holders(int agents)
{
    shell_until("[ $(grep -rl a-secret a? | cut -c2 | sort -u | wc -l) = %d ]", agents);
}

START_TEST(it_stays_for_a_retry_and_goes_once_that_has_succeeded)
{
    pool_start(3, "--slots 1");
    shell_ok("! " WITH_SECRET "shoal run --name old '[ -e mended ] && rev <<<$TOKEN' && "
             "OTHER=$(rev <<<rehtona) shoal run true");
    shell_until("! grep -rl another a?");
    await_holders(3);
    shell_ok("touch mended && shoal retry old && shoal wait old");
    await_erasure();
    ck_assert_str_eq(shell_ok("shoal logs old"), "terces-a\n");
    shell_ok("shoal results old | grep succeeded && shoal report old -o - | grep -q mended");
}
END_TEST

START_TEST(it_goes_at_a_keeper_that_was_away_and_at_a_new_one)
{
    pool_start(3, "--slots 1");
    shell_ok("! " WITH_SECRET "shoal run --name old '[ -e mended ]'");
    await_holders(3);
    pool_kill(2);
    pool_await(2);
    shell_ok("touch mended && shoal retry old && shoal wait old");
    if (_i) /* so that it needs a snapshot */
        shell_ok("shoal run --max-running 1 --array 1-400 true");
    pool_start_agent(2, "--slots 1");
    await_erasure();
    pool_kill(1);
    pool_start_agent(3, "--slots 1");
    shell_until("shoal status old --json | jq -e '.keepers | sort == [\"a0\", \"a2\", \"a3\"]'");
    shell_until("! grep -rl a-secret a[023]");
}
END_TEST

START_TEST(it_goes_although_the_agent_stops_or_is_killed_at_once)
{
    pool_start(1, "--slots 1");
    if (_i) {
        shell_ok(WITH_SECRET "shoal run true && shoal down && ! grep -rl a-secret a0");
        return;
    }
    shell_ok(WITH_SECRET "shoal run true && kill -9 $(cat a0.pid)");
    pool_kill(0);
    pool_start_agent(0, "--slots 1");
    await_erasure();
}
END_TEST

/* With short environments of many sizes, SQLite moves items about within its pages. */
START_TEST(no_stale_copy_is_left_among_many_jobs)
{
    pool_start(1, "--slots 4");
    shell_ok("for i in $(seq 500); do echo $i $(head -c $((i * 37 %% 7 * i + 1)) /dev/zero | "
             "tr '\\0' x); done | xargs -P 12 -L 1 sh -c 'env -i A_TOKEN=a-secret PAD=$1 "
             "$(command -v shoal) run --dir a0 sleep 0.00$(($0 %% 5))'");
    await_erasure();
}
END_TEST

START_TEST(a_report_still_masks_a_secret_that_a_command_shows)
{
    pool_start(1, "--slots 1");
    shell_ok(WITH_SECRET
             "A_KEY=in-a-command B_KEY=in-a-row shoal run true in-a-command ::: in-a-row");
    await_erasure();
    const char *page = shell_ok("shoal report last -o -");
    assert_contains(page, "$A_KEY $B_KEY");
    ck_assert(!strstr(page, "in-a-"));
}
END_TEST

START_TEST(it_goes_from_a_store_of_the_last_release)
{
    shell_ok("mkdir -m 700 a0 && sqlite3 a0/store.db <'" SOURCE_DIR "/tests/pool/store-0.2.sql' && "
             "grep -rq an-old-secret a0");
    pool_start(1, "--slots 1");
    shell_until("! grep -rl an-old-secret a0");
    shell_ok("shoal results old | grep succeeded");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, it_stays_for_a_retry_and_goes_once_that_has_succeeded);
    tcase_add_loop_test(tests, it_goes_at_a_keeper_that_was_away_and_at_a_new_one, 0, 2);
    tcase_add_loop_test(tests, it_goes_although_the_agent_stops_or_is_killed_at_once, 0, 2);
    tcase_add_test(tests, no_stale_copy_is_left_among_many_jobs);
    tcase_add_test(tests, a_report_still_masks_a_secret_that_a_command_shows);
    tcase_add_test(tests, it_goes_from_a_store_of_the_last_release);
}
