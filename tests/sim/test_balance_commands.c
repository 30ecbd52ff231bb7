#include "tests/support/printed.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#include <math.h>

/* Fields 6 to 18 of a job, all unknown. */
#define REST " -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1"

START_TEST(a_seed_decides_the_result)
{
    g_autoptr(json_t) first = simulate("run --policy sparrow --tasks 200 --seeds 2");
    g_autoptr(json_t) again = simulate("run --policy sparrow --tasks 200 --seeds 2");
    g_autoptr(json_t) other = simulate("run --policy sparrow --tasks 200 --seeds 2 --seed 9");
    ck_assert(json_equal(first, again));
    ck_assert(number_in(first, "p99_response_s") != number_in(other, "p99_response_s"));
    ck_assert(number_in(first, "messages_per_task") > 0);
}
END_TEST

START_TEST(run_is_adaptive_unless_told_and_takes_its_options)
{
    g_autoptr(json_t) usual = simulate("run --tasks 100 --seeds 1");
    g_autoptr(json_t) tuned = simulate("run --tasks 100 --seeds 1 --crossover 0.2");
    ck_assert_str_eq(json_string_value(json_object_get(usual, "policy")), "adaptive");
    ck_assert_double_eq(number_in(tuned, "crossover"), 0.2);
    ck_assert(number_in(usual, "mean_response_s") != number_in(tuned, "mean_response_s"));
}
END_TEST

START_TEST(search_has_a_row_for_each_way_to_choose)
{
    g_autoptr(json_t) rows = simulate("search --scenario even-0.5 --tasks 40 --seeds 1");
    ck_assert_uint_eq(json_array_size(rows), 4);
    ck_assert(number_in(json_array_get(rows, 0), "decision_us") > 0);
    ck_assert(number_in(json_array_get(rows, 0), "mean_excess") <
              number_in(json_array_get(rows, 2), "mean_excess"));
}
END_TEST

START_TEST(workload_lists_the_tasks_that_run_plays)
{
    g_autoptr(json_t) tasks = simulate("workload --agents 1 --tasks 1 --seed 5");
    g_autoptr(json_t) played =
        simulate("run --policy none --agents 1 --tasks 1 --seed 5 --seeds 1");
    ck_assert_uint_eq(json_array_size(tasks), 1);
    ck_assert_double_eq_tol(number_in(json_array_get(tasks, 0), "size"),
                            number_in(played, "mean_response_s"), 1e-5);
}
END_TEST

START_TEST(compare_ends_with_geometric_means)
{
    g_autoptr(json_t) rows = simulate("compare --policy central --tasks 100 --seeds 1");
    ck_assert_uint_eq(json_array_size(rows), 9);
    double product = 1;
    for (size_t i = 0; i < 8; i++)
        product *= number_in(json_array_get(rows, i), "mean_response_s");
    ck_assert_double_eq_tol(number_in(json_array_get(rows, 8), "mean_response_s"),
                            pow(product, 1.0 / 8), 1e-6);
}
END_TEST

START_TEST(a_lab_is_the_same_alone_as_among_others)
{
    g_autoptr(json_t) rows = simulate("compare --labs 3 --seed 7 --policy central");
    g_autoptr(json_t) alone = simulate("run --labs 1 --seed 9 --policy central");
    ck_assert_uint_eq(json_array_size(rows), 4);
    ck_assert(json_equal(json_array_get(rows, 2), alone));
    assert_contains(shell_ok("shoal-sim compare --labs 1 --tasks 200"), "Against the best rival");
}
END_TEST

/* Three tasks in the ratio 1:1:4 get sizes 0.5, 0.5 and 2, and at load 0.5 span 6 s. */
START_TEST(an_untidy_trace_is_replayed_to_scale)
{
    shell_ok("printf '; a comment\\r\\n\\r\\n"
             "1 900.5 -1 42.0 -1" REST "\\r\\n"
             "2 300 -1 0 1" REST "\\r\\n"
             "3 400 -1 -1 1" REST "\\r\\n"
             "4 100 -1 10.5 2" REST "' > jobs.swf");
    g_autoptr(json_t) row = simulate("run --policy none --trace jobs.swf --agents 1 --load 0.5");
    ck_assert_double_eq(number_in(row, "skipped_rows"), 2);
    ck_assert_double_eq(number_in(row, "tasks"), 3);
    ck_assert_double_eq(number_in(row, "makespan_s"), 8);
    ck_assert_double_eq_tol(number_in(row, "mean_response_s"), (0.5 + 1 + 2) / 3, 1e-6);
}
END_TEST

/* A job of four tasks that take 10 s on the fast agent, and a day later another of one. */
#define OWN_POOL "; Agent: 1 1 1 fast\\n; Agent: 2 1 0.5 slow\\n"
#define ATTEMPT(submit, wait, run, job, runner) \
    "1 " #submit " " #wait " " #run " 1 -1 -1 1 -1 -1 1 1 " #job " 1 -1 " #runner " -1 -1\\n"
#define HISTORY                                                                        \
    OWN_POOL ATTEMPT(0, 0, 10, 1, 1) ATTEMPT(0, 10, 10, 1, 1) ATTEMPT(0, 20, 10, 1, 1) \
        ATTEMPT(0, 0, 20, 1, 2) ATTEMPT(86400, 0, 20, 2, 2)

START_TEST(a_pools_own_trace_keeps_its_agents_and_times_but_not_its_idle_days)
{
    shell_ok("printf '" HISTORY "' > t");
    g_autoptr(json_t) tasks = simulate("workload --trace t");
    ck_assert_uint_eq(json_array_size(tasks), 5);
    for (size_t i = 0; i < 5; i++) {
        ck_assert_double_eq(number_in(json_array_get(tasks, i), "size"), 10);
        ck_assert_double_eq(number_in(json_array_get(tasks, i), "job"), i < 4 ? 1 : 2);
        ck_assert_double_eq(number_in(json_array_get(tasks, i), "at_s"), i < 4 ? 0 : 60);
    }
}
END_TEST

START_TEST(what_if_sets_more_machines_beside_what_happened)
{
    shell_ok("printf '" HISTORY "' > t");
    g_autoptr(json_t) rows = simulate("what-if --trace t --add fast,fast,fast");
    const json_t *real = json_array_get(rows, 0), *more = json_array_get(rows, 2);
    ck_assert_double_eq(number_in(real, "mean_job_s"), 25);
    ck_assert_double_eq(number_in(real, "mean_response_s"), 20);
    ck_assert_double_eq_tol(number_in(json_array_get(rows, 1), "longest_job_s"), 30, 1);
    ck_assert_double_eq(number_in(more, "agents"), 5);
    ck_assert_double_lt(number_in(more, "longest_job_s"), 21);
    assert_contains(shell("shoal-sim what-if").err, "shoal export");
}
END_TEST

static const struct {
    const char *trace, *arguments, *complaint;
} refusals[] = {
    {";\\n1 0 -1 5 1" REST "\\n2 0 -1 5x 1" REST, "--trace t", "t, line 3: field 4 is \"5x\""},
    {"1 0 -1 nan 1" REST, "--trace t", "line 1: field 4"},
    {"1 0 -1 5\\n", "--trace t", "line 1: a job has 18 fields, and this one has 4"},
    {"\\037\\213\\0\\n", "--trace t", "compressed"},
    {"; nothing\\n", "--trace t", "has no job"},
    {"1 0 -1 5 9000000" REST, "--trace t", "the limit is 2000000"},
    {HISTORY, "--trace t --agents 3", "use --add"},
    {HISTORY, "--trace t --add 0", "--add takes a whole number"},
    {HISTORY, "--trace t --add quick", "it has: fast, slow"},
    {OWN_POOL ATTEMPT(0, 0, 1, 1, 3), "--trace t", "line 3: fields 12 and 16 must name agents"},
    {OWN_POOL ATTEMPT(1e14, 0, 1, 1, 1), "--trace t", "may last"},
    {"; Agent: 2 1 1 a\\n", "--trace t", "count from 1"},
    {"; Agent: 1 1 nan a\\n", "--trace t", "a speed from"},
    {"", "--add 2", "--add needs a --trace"},
    {"", "--trace absent", "cannot open absent"},
    {"", "--trace t --burst 2", "--burst does not go with --trace"},
    {"", "--agents 1e9", "--agents takes a whole number from 1 to 10000"},
    {"", "--load nan", "--load takes a number"},
    {"", "--slots 2,,1", "--slots takes a whole number"},
    {"", "--speeds 1,5000", "the limit is 1000"},
    {"", "--mean-size 86400 --tasks 2e6", "virtual time"},
    {"", "--scenario evens", "even-0.5, even-0.8"},
    {"", "--scenario all", "use compare"},
    {"", "--labs 1 --scenario lee", "give --labs or --scenario"},
    {"", "--wide 0.5", "--wide needs an agent with several --slots"},
    {"", "--scenario needs", "sparrow knows nothing of --wide"},
    {"", "--setting 7", "it has: 2, 3, 4"},
    {"", "--crossover 1.5", "--crossover takes a number from 0 to 1"},
    {"", "--population 1", "--population takes a whole number from 2"},
    {"", "--t-low 2 --t-up 2", "--t-low must be less than --t-up"},
    {"", "--policy adaptive --agents 5000", "at most 2048 --agents"},
    {"", "--policy paper --links 2", "--links of at most"},
};

START_TEST(bad_input_is_refused_with_its_cause)
{
    shell_result refused = shell("printf '%s' > t; shoal-sim run --policy sparrow %s",
                                 refusals[_i].trace, refusals[_i].arguments);
    ck_assert_int_eq(refused.status, 255);
    ck_assert_str_eq(refused.out, "");
    assert_contains(refused.err, refusals[_i].complaint);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, shell_enter, shell_leave);
    tcase_add_test(tests, a_seed_decides_the_result);
    tcase_add_test(tests, run_is_adaptive_unless_told_and_takes_its_options);
    tcase_add_test(tests, search_has_a_row_for_each_way_to_choose);
    tcase_add_test(tests, workload_lists_the_tasks_that_run_plays);
    tcase_add_test(tests, compare_ends_with_geometric_means);
    tcase_add_test(tests, a_lab_is_the_same_alone_as_among_others);
    tcase_add_test(tests, an_untidy_trace_is_replayed_to_scale);
    tcase_add_test(tests, a_pools_own_trace_keeps_its_agents_and_times_but_not_its_idle_days);
    tcase_add_test(tests, what_if_sets_more_machines_beside_what_happened);
    tcase_add_loop_test(tests, bad_input_is_refused_with_its_cause, 0, G_N_ELEMENTS(refusals));
}
