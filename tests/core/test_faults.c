#include "sim/faults/fault_run.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

START_TEST(every_promise_holds_and_every_kind_of_fault_occurs)
{
    uint64_t counts[COUNTS] = {0};
    for (uint64_t seed = 1; seed <= 80; seed++) {
        g_autofree char *breach = fault_run_play(seed, TRACE_NOTHING, counts);
        ck_assert_msg(!breach, "seed %d broke %s", (int)seed, breach);
    }
    for (int i = 0; i < COUNTS; i++)
        ck_assert_msg(counts[i] || i == COUNT_ADOPTIONS, "count %d is 0", i);
}
END_TEST

START_TEST(a_seed_replays_exactly)
{
    const char *first = shell_ok("shoal-sim faults --seed 7 --runs 1 --trace");
    assert_contains(first, " commits ");
    ck_assert(g_str_equal(first, shell_ok("shoal-sim faults --seed 7 --runs 1 --trace")));
}
END_TEST

START_TEST(the_command_stops_in_time_and_refuses_nonsense)
{
    assert_contains(shell_ok("shoal-sim faults --seconds 0.01"), "every promise held");
    shell_result refused = shell("shoal-sim faults --runs 0");
    ck_assert_int_eq(refused.status, 255);
    assert_contains(refused.err, "--runs takes a whole number");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, shell_enter, shell_leave);
    tcase_add_test(tests, every_promise_holds_and_every_kind_of_fault_occurs);
    tcase_add_test(tests, a_seed_replays_exactly);
    tcase_add_test(tests, the_command_stops_in_time_and_refuses_nonsense);
}
