/* Long output, files and inputs that a disk has changed, cut short or lost. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

/* Each spoils the file $f. The first leaves its size and its time as they were, as a disk would. */
static const char *const harms[] = {
    ("touch -r $f time && chmod u+w $f && printf XXXX | "
     "dd of=$f bs=1 seek=$(($(stat -c %s $f) - 3000)) conv=notrunc && touch -r time $f"),
    "truncate -s -3000 $f",
    "rm $f",
};
#define HARMS ((int)G_N_ELEMENTS(harms))

/* Of one chunk, and of several. */
static const int lengths[] = {9000, 500000};

static void await_copies(const char *pattern, int count)
{
    shell_until("[ $(find a?/output -name '%s' | wc -l) = %d ] && "
                "! find a?/spool -name '%s' | grep .",
                pattern, count, pattern);
}

static void spoil(int agent, const char *ending, int harm)
{
    shell_ok("f=$(echo a%d/output/*/*/*.%s) && cp $f sound && %s", agent, ending, harms[harm]);
}

START_TEST(long_output_comes_from_a_sound_copy_and_the_damaged_one_is_replaced)
{
    pool_start(3, "--slots 1");
    pool_start_agent(3, "--slots 0");
    shell_ok("shoal run seq %d >out", lengths[_i / HARMS]);
    await_copies("*.out", 3);
    for (int reader = 0; reader <= 3; reader += 3) {
        spoil(0, "out", _i % HARMS);
        shell_ok("shoal logs last --dir a%d | cmp - out", reader);
        shell_until("cmp a0/output/*/*/*.out out");
    }
}
END_TEST

START_TEST(so_do_a_tasks_files)
{
    pool_start(3, "--slots 1");
    shell_ok("shoal run --out made 'seq 500000 >made'");
    await_copies("*.files", 3);
    spoil(0, "files", _i);
    spoil(1, "files", _i);
    shell_ok("shoal fetch last --to again && cmp made again/made");
    shell_until("cmp a0/output/*/*/*.files sound");
}
END_TEST

START_TEST(with_no_sound_copy_it_is_an_error_and_no_wrong_byte_is_shown)
{
    pool_start(3, "--slots 1");
    shell_ok("shoal run seq 500000 >out");
    await_copies("*.out", 3);
    for (int agent = 0; agent < 3; agent++)
        spoil(agent, "out", _i);
    shell_result logs = shell("shoal logs last >seen");
    ck_assert_int_eq(logs.status, 255);
    assert_contains(logs.err, "damaged or missing at every keeper");
    shell_ok("cmp -n $(stat -c %%s seen) seen out");
}
END_TEST

START_TEST(the_keeper_that_has_the_only_sound_copy_is_named_and_waited_for)
{
    pool_start(3, "--slots 1");
    shell_ok("shoal run seq 9000 >out");
    await_copies("*.out", 3);
    pool_kill(2);
    spoil(0, "out", 0);
    spoil(1, "out", 0);
    pool_await(2);
    shell_ok("(shoal logs last >seen 2>said; echo $? >status) &>/dev/null &");
    shell_until("grep 'start a2' said");
    pool_start_agent(2, "--slots 1");
    shell_until("grep -x 0 status && cmp seen out && cmp a0/output/*/*/*.out out");
}
END_TEST

START_TEST(a_new_keeper_does_not_copy_the_damage)
{
    pool_start(2, "--slots 1");
    shell_ok("shoal run seq 500000 >out");
    await_copies("*.out", 2);
    spoil(0, "out", 0);
    pool_start_agent(2, "--slots 1");
    shell_until("cmp a2/output/*/*/*.out out && cmp a0/output/*/*/*.out out");
}
END_TEST

START_TEST(a_task_whose_output_is_damaged_before_it_is_kept_runs_again)
{
    pool_start(3, "--slots 1");
    pool_submit("--on a1 'seq 9000; until [ -e go ]; do sleep 0.05; done'");
    shell_until("cmp a1/spool/*.out <(seq 9000)");
    shell_ok("f=$(echo a1/spool/*.out) && %s && touch go", harms[_i]);
    shell_ok("shoal wait last && shoal logs last | cmp - <(seq 9000)");
    shell_ok("shoal results last --json | jq -e '.[0].attempt == 2'");
}
END_TEST

/* The store is a dump of one that Shoal 0.2 made. */
START_TEST(output_that_was_stored_with_no_checksum_is_read_and_held_to_its_size)
{
    shell_ok("mkdir -m 700 a0 && seq 300000 >out && cd a0 && "
             "sqlite3 store.db <'" SOURCE_DIR "/tests/pool/store-0.2.sql' && "
             "f=$(sed -n 's/^-- output: //p' '" SOURCE_DIR "/tests/pool/store-0.2.sql') && "
             "install -D ../out $f");
    pool_start(2, "--slots 1");
    shell_ok("shoal logs old | cmp - out");
    await_copies("*.out", 2);
    spoil(0, "out", 1);
    shell_ok("shoal logs old | cmp - out");
    shell_until("cmp a0/output/*/*/*.out out");
}
END_TEST

START_TEST(a_damaged_input_reaches_no_task_and_is_replaced)
{
    pool_start(3, "--slots 1");
    shell_ok("seq 90000 >in && ! shoal run --on a%d --in {} \"[ -e $PWD/go ] && cksum <{}\" ::: in",
             _i / HARMS);
    shell_until("[ $(ls a?/inputs/* | wc -l) = 3 ]");
    shell_ok("for f in a[0%d]/inputs/*; do %s || exit; done; touch go", _i / HARMS,
             harms[_i % HARMS]);
    shell_ok("shoal retry last && shoal wait last && shoal logs last | cmp - <(cksum <in)");
    shell_ok("cmp a%d/inputs/* in", _i / HARMS);
}
END_TEST

START_TEST(a_keeper_that_sends_a_damaged_input_is_told_and_drops_it)
{
    pool_start(1, "--slots 1");
    shell_ok("seq 90000 >in && ! shoal run --in in false && f=$(echo a0/inputs/*) && %s",
             harms[_i]);
    pool_start_agent(1, "--slots 1");
    shell_until("grep 'a0 sent a damaged copy' a1.log && ! find a?/inputs -type f | grep .");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(tests, long_output_comes_from_a_sound_copy_and_the_damaged_one_is_replaced,
                        0, 2 * HARMS);
    tcase_add_loop_test(tests, so_do_a_tasks_files, 0, HARMS);
    tcase_add_loop_test(tests, with_no_sound_copy_it_is_an_error_and_no_wrong_byte_is_shown, 0,
                        HARMS);
    tcase_add_test(tests, the_keeper_that_has_the_only_sound_copy_is_named_and_waited_for);
    tcase_add_test(tests, a_new_keeper_does_not_copy_the_damage);
    tcase_add_loop_test(tests, a_task_whose_output_is_damaged_before_it_is_kept_runs_again, 0,
                        HARMS);
    tcase_add_test(tests, output_that_was_stored_with_no_checksum_is_read_and_held_to_its_size);
    tcase_add_loop_test(tests, a_damaged_input_reaches_no_task_and_is_replaced, 0, 2 * HARMS);
    tcase_add_loop_test(tests, a_keeper_that_sends_a_damaged_input_is_told_and_drops_it, 0, 2);
}
