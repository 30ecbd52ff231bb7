/* The report page, from made-up histories. */
#include "common/save_file.h"
#include "core/base/rng.h"
#include "draw/report/report_page.h"
#include "draw/report/time_histogram.h"
#include "tests/support/page.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#define TIMELINE "Tasks by agent"

static void save(const report_data *told)
{
    ck_assert(save_text("p", page_for_file(told, "p"), NULL));
}

START_TEST(a_profile_keeps_its_amounts_in_place_as_time_grows)
{
    time_histogram busy = {0};
    time_histogram_add(&busy, 1, 3, 10);
    time_histogram_add(&busy, 100, 100, 1);
    ck_assert_double_eq_tol(time_histogram_between(&busy, 0, 2), 5, 1e-9);
    ck_assert_double_eq(time_histogram_between(&busy, 4, 99), 0);
    ck_assert_double_eq_tol(time_histogram_between(&busy, 0, 500), 11, 1e-9);
    time_histogram_clear(&busy);
}
END_TEST

/* Two slots at speed 1 and one at 0.5 do 2.5 s of work a second. */
static const struct {
    double sizes_s[4], ready_s;
    double bound_s;
} bounds[] = {
    {{5, 5, 5, 5}, 0, 8},
    {{1, 1, 1, 9}, 0, 9},
    {{1, 5, 5, 5}, 16, 22},
};

START_TEST(the_bound_is_the_larger_of_all_the_work_and_one_task)
{
    g_autoptr(report_data) told = report_data_new("", "", "");
    report_data_add_agent(told, "fast", 2, 1);
    report_data_add_agent(told, "slow", 1, 0.5);
    for (uint32_t i = 0; i < 4; i++) {
        double size_s = bounds[_i].sizes_s[i], ready_s = i ? bounds[_i].ready_s : 0;
        report_data_add_attempt(told, &(report_attempt){.task = i + 1,
                                                        .ready_s = ready_s,
                                                        .start_s = 16.0 * i,
                                                        .run_s = size_s,
                                                        .size_s = size_s});
    }
    report_data_add_attempt(
        told, &(report_attempt){.agent = 1, .superseded = true, .run_s = 50, .size_s = 25});
    save(told);
    ck_assert_double_eq(page_number("p", TILE("Lower bound")), bounds[_i].bound_s);
    ck_assert_double_eq(page_number("p", TILE("Makespan")), 48 + bounds[_i].sizes_s[3]);
}
END_TEST

/* Noise in every lane of every figure, which is what takes the most bytes. */
static report_data *make_noise(uint32_t agents, uint32_t tasks)
{
    rng random = {.state = 1};
    report_data *told = report_data_new("", "", "");
    for (uint32_t i = 0; i < agents; i++) {
        g_autofree char *name = g_strdup_printf("%u.a-long-name.lab.example", i);
        report_data_add_agent(told, name, 8, 1);
        for (int time_s = 0; time_s < 100; time_s++)
            report_data_add_load(told, i, time_s, time_s + 1,
                                 exp(rng_between(&random, -3, 0) + i % 3));
        report_data_add_fault(told, i, i % 90, i % 90 + 5, "crashes");
    }
    for (uint32_t task = 1; task <= tasks; task++)
        report_data_add_attempt(
            told, &(report_attempt){.task = task,
                                    .agent = rng_below(&random, agents),
                                    .giver = rng_below(&random, agents),
                                    .attempt_ending = rng_below(&random, ATTEMPT_ENDINGS),
                                    .start_s = rng_between(&random, 0, 100),
                                    .run_s = rng_between(&random, 0, 0.2)});
    return told;
}

static const uint32_t crowds[][2] = {{300, 1000000}, {128, 100000}, {128, 2000}, {8, 2000}};

START_TEST(a_page_stays_under_two_megabytes)
{
    g_autoptr(report_data) told = make_noise(crowds[_i][0], crowds[_i][1]);
    g_autofree char *page = page_for_file(told, "p");
    ck_assert_uint_lt(strlen(page), 2000000);
    ck_assert_ptr_nonnull(strstr(page, "Who sent work to whom"));
}
END_TEST

START_TEST(one_failure_among_many_tasks_is_marked)
{
    g_autoptr(report_data) told = report_data_new("", "", "");
    report_data_add_agent(told, "a", 1, 1);
    for (uint32_t task = 1; task <= 100000; task++)
        report_data_add_attempt(
            told, &(report_attempt){.task = task,
                                    .attempt_ending = task == 777 ? ATTEMPT_ENDING_FAILED
                                                                  : ATTEMPT_ENDING_SUCCEEDED,
                                    .start_s = task,
                                    .run_s = 1});
    save(told);
    /* The other is the legend's. */
    ck_assert_double_eq(
        page_number("p", "count(" DRAWN(TIMELINE, "path") "[contains(@class,\"rim\")])"), 2);
    ck_assert_double_eq(page_number("p", SECTION("Failed and lost attempts") "//td"), 777);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_test(tests, a_profile_keeps_its_amounts_in_place_as_time_grows);
    tcase_add_loop_test(tests, the_bound_is_the_larger_of_all_the_work_and_one_task, 0,
                        G_N_ELEMENTS(bounds));
    tcase_add_loop_test(tests, a_page_stays_under_two_megabytes, 0, G_N_ELEMENTS(crowds));
    tcase_add_test(tests, one_failure_among_many_tasks_is_marked);
}
