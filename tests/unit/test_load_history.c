#include "common/load_history.h"
#include "tests/support/suite.h"

#define DAY (24 * 60 * MINUTE)

static void record(load_history *history, int64_t at_us, uint32_t tno)
{
    load_history_record(history, &(load_reading){.tno = tno,
                                                 .ptu_s = 0.5,
                                                 .vql_s = 0.5 * tno,
                                                 .level = tno > 1 ? HEAVY : LIGHT,
                                                 .at_us = at_us});
}

static const load_sample *sample_at(const GArray *samples, guint position)
{
    return &g_array_index(samples, load_sample, position);
}

static double mean_tno(const GArray *samples, int64_t until_us)
{
    double sum = 0;
    for (guint i = 0; i < samples->len; i++) {
        int64_t end_us = i + 1 < samples->len ? sample_at(samples, i + 1)->from_us : until_us;
        sum += sample_at(samples, i)->tno * seconds_of(end_us - sample_at(samples, i)->from_us);
    }
    return sum / seconds_of(until_us - sample_at(samples, 0)->from_us);
}

START_TEST(a_steady_load_is_one_sample_and_a_range_cuts_it)
{
    g_autoptr(load_history) history = load_history_new();
    for (int64_t at_us = SECOND; at_us < MINUTE; at_us += SECOND)
        record(history, at_us, at_us < 30 * SECOND ? 0 : 4);
    g_autoptr(GArray) all = load_history_between(history, 0, NEVER);
    ck_assert_uint_eq(all->len, 2);
    ck_assert_int_eq(load_sample_level(sample_at(all, 0)), LIGHT);
    ck_assert_int_eq(load_sample_level(sample_at(all, 1)), HEAVY);
    g_autoptr(GArray) part = load_history_between(history, 10 * SECOND, 30 * SECOND);
    ck_assert_uint_eq(part->len, 1);
    ck_assert_int_eq(sample_at(part, 0)->from_us, 10 * SECOND);
    g_autoptr(GArray) before = load_history_between(history, 0, SECOND);
    ck_assert_uint_eq(before->len, 0);
}
END_TEST

START_TEST(a_week_of_change_is_covered_and_the_last_job_is_in_detail)
{
    g_autoptr(load_history) history = load_history_new();
    int64_t at_us = SECOND;
    record(history, at_us - MS, 900);
    for (uint32_t i = 0; at_us < 7 * DAY; at_us += SECOND)
        record(history, at_us, i++ % 2 * 8);
    int64_t job_us = at_us;
    for (uint32_t left = 2000; left > 0; at_us += MS)
        record(history, at_us, --left);

    g_autoptr(GArray) week = load_history_between(history, 0, job_us);
    ck_assert_uint_le(week->len, LOAD_HISTORY_SAMPLES);
    ck_assert_int_eq(sample_at(week, 0)->from_us, SECOND - MS);
    ck_assert_float_eq(sample_at(week, 0)->peak_vql_s, 450);
    ck_assert_double_eq_tol(mean_tno(week, job_us), 4, 0.01);
    for (guint i = 1; i < week->len; i++) {
        int64_t span_us = sample_at(week, i)->from_us - sample_at(week, i - 1)->from_us;
        ck_assert_int_le(span_us, MAX(SECOND, (at_us - sample_at(week, i)->from_us) / 20));
    }
    g_autoptr(GArray) job = load_history_between(history, job_us, at_us);
    ck_assert_uint_ge(job->len, 100);
    ck_assert_double_eq_tol(mean_tno(job, at_us), 999.5, 0.1);
}
END_TEST

START_TEST(steps_are_means_and_begin_with_the_history)
{
    g_autoptr(load_history) history = load_history_new();
    record(history, 10500 * MS, 0);
    record(history, 11250 * MS, 4);
    g_autoptr(GArray) steps = load_history_steps(history, 13100 * MS, SECOND, 60);
    ck_assert_uint_eq(steps->len, 4);
    for (guint i = 0; i < 4; i++)
        ck_assert_float_eq(sample_at(steps, i)->tno, ((float[]){0, 3, 4, 4})[i]);
    g_autoptr(GArray) last = load_history_steps(history, 13100 * MS, SECOND, 2);
    ck_assert_uint_eq(last->len, 2);
    ck_assert_int_eq(sample_at(last, 0)->from_us, 12 * SECOND);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, steps_are_means_and_begin_with_the_history);
    tcase_add_test(tests, a_steady_load_is_one_sample_and_a_range_cuts_it);
    tcase_add_test(tests, a_week_of_change_is_covered_and_the_last_job_is_in_detail);
}
