#include "draw/line_plot.h"
#include "sim/balance/lee_experiments.h"
#include "tests/sim/scenarios.h"
#include "tests/support/programs.h"

/* Shows the rate that it was given as every task's response time. */
static void echo_rate(trial *run)
{
    int64_t response_us = llround(run->tuning.crossover_rate * 1e6);
    for (uint32_t task = 0; task < run->work->task_count; task++) {
        int64_t at_us = workload_burst_of(run->work, task)->at_us;
        trial_record(run, task,
                     (trial_outcome){.agent = 0, .start_us = at_us, .end_us = at_us + response_us});
    }
}

static double response_s(const study *done)
{
    return done->result.values[METRIC_MEAN_RESPONSE].mean;
}

START_TEST(the_sweep_reaches_only_policies_that_evolve)
{
    scenario tried = scenario_with("lee", "tasks 60");
    study studies[] = {study_of(&tried, "none", NULL, 2), study_of(&tried, "central", NULL, 2)};
    studies[0].policy = (sim_policy){.name = "echo", .run = echo_rate, .evolves = true};
    studies[0].tuning.crossover_rate = 5;
    g_autofree lee_series *series = lee_measure(studies, 2);
    ck_assert_double_eq(series[0].usual.result.phases_s[METRICS_PHASES - 1].mean, 5);
    ck_assert_double_eq_tol(response_s(&series[0].swept[6]), 0.7, 1e-9);
    ck_assert_double_eq(response_s(&series[1].swept[6]), mean_response_s(studies[1]));
}
END_TEST

static void assert_well_formed(const char *picture)
{
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    ck_assert(g_markup_parse_context_parse(parser, picture, -1, NULL));
    ck_assert(g_markup_parse_context_end_parse(parser, NULL));
    ck_assert(!strstr(picture, "nan") && !strstr(picture, "inf"));
}

START_TEST(a_plot_survives_any_text_and_too_few_points)
{
    const char *hostile = "</text><script>&\033\xff";
    plot_axis axis = {.label = hostile, .unit = hostile, .from_zero = false};
    plot *figure = plot_new(hostile, axis, axis);
    plot_series(figure, hostile);
    plot_point(figure, 1, NAN, 0);
    plot_series(figure, hostile);
    for (int i = 0; i < _i; i++)
        plot_point(figure, 0, -3, NAN);
    g_autofree char *picture = plot_end(figure);
    assert_well_formed(picture);
    ck_assert(!strstr(picture, "<script"));
    assert_contains(picture, "&lt;script&gt;&amp;\\x1b\\xff");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_sweep_reaches_only_policies_that_evolve);
    tcase_add_loop_test(tests, a_plot_survives_any_text_and_too_few_points, 0, 3);
}
