/* What the commands of users and of the home do to a job, a record at a time. */
#include "tests/support/job_table_harness.h"
#include "tests/support/suite.h"

/* Grants every waiting task, and applies the results. Returns the index of that record. */
static uint64_t run_all(test_table *table, test_progress results)
{
    results.grant = apply_grant(table, (test_grant){.count = 100});
    return apply_progress(table, results);
}

START_TEST(cancel_ends_waiting_tasks_at_once_and_granted_ones_as_they_come_back)
{
    g_autoptr(test_table) table =
        test_table_with_job((table_mode)_i, (test_job){.total = 6, .attempts = 2});
    uint64_t grant = apply_grant(table, (test_grant){.count = 5});
    apply_command(table, TABLE_CANCEL);
    ck_assert(!repeat_changes_job(table));
    ck_assert_str_eq(shown_job(table), "granted=1-5 cancelled=1");
    apply_progress(
        table,
        (test_progress){
            .grant = grant, .succeeded = "1", .cancelled = "2", .returned = "3", .passed = "4"});
    ck_assert_str_eq(shown_job(table), "granted=5 succeeded=1 cancelled=4");
    apply_expiry(table, grant);
    ck_assert_str_eq(shown_job(table), "succeeded=1 cancelled=5");
}
END_TEST

START_TEST(a_cancel_that_comes_after_the_end_changes_nothing)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 1});
    run_all(table, (test_progress){.succeeded = "1"});
    apply_command(table, TABLE_CANCEL);
    ck_assert_str_eq(shown_job(table), "succeeded=1");
}
END_TEST

START_TEST(a_paused_job_takes_results_but_gives_no_grant_until_it_is_resumed)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 3});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    apply_command(table, TABLE_PAUSE);
    ck_assert(!repeat_changes_job(table));
    apply_grant(table, (test_grant){.count = 1});
    apply_progress(table, (test_progress){.grant = grant, .succeeded = "1", .passed = "2"});
    ck_assert_str_eq(shown_job(table), "waiting=2-3 succeeded=1");
    apply_command(table, TABLE_RESUME);
    ck_assert(!repeat_changes_job(table));
    apply_grant(table, (test_grant){.count = 2});
    ck_assert_str_eq(shown_job(table), "granted=2-3 succeeded=1");
}
END_TEST

START_TEST(a_job_that_comes_after_another_starts_only_when_it_is_released)
{
    g_autoptr(test_table) table =
        test_table_with_job((table_mode)_i, (test_job){.total = 1, .comes_after_another = true});
    apply_command(table, TABLE_RESUME);
    apply_grant(table, (test_grant){.count = 1});
    ck_assert_str_eq(shown_grant(table, 0), "");
    apply_command(table, TABLE_RELEASE);
    ck_assert(!repeat_changes_job(table));
    apply_grant(table, (test_grant){.count = 1});
    ck_assert_str_eq(shown_job(table), "granted=1");
}
END_TEST

START_TEST(a_release_does_not_undo_a_pause)
{
    g_autoptr(test_table) table =
        test_table_with_job((table_mode)_i, (test_job){.total = 1, .comes_after_another = true});
    apply_command(table, TABLE_PAUSE);
    apply_command(table, TABLE_RELEASE);
    apply_grant(table, (test_grant){.count = 1});
    ck_assert_str_eq(shown_job(table), "waiting=1");
}
END_TEST

START_TEST(a_sample_holds_the_other_tasks_back_until_a_resume)
{
    g_autoptr(test_table) table =
        test_table_with_job((table_mode)_i, (test_job){.total = 3, .sample = "2"});
    uint64_t grant = apply_grant(table, (test_grant){.count = 1, .tasks = "2"});
    apply_progress(table, (test_progress){.grant = grant, .succeeded = "2"});
    apply_grant(table, (test_grant){.count = 3});
    ck_assert_str_eq(shown_grant(table, 0), "");
    apply_command(table, TABLE_RESUME);
    apply_grant(table, (test_grant){.count = 3});
    ck_assert_str_eq(shown_job(table), "granted=1,3 succeeded=1");
}
END_TEST

START_TEST(abandoning_a_job_fails_only_its_waiting_tasks)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 3});
    apply_grant(table, (test_grant){.count = 1});
    apply_command(table, TABLE_ABANDON);
    ck_assert(!repeat_changes_job(table));
    ck_assert_str_eq(shown_job(table), "granted=1 failed=2");
}
END_TEST

START_TEST(a_retry_makes_failed_and_cancelled_tasks_wait_again)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 3});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    apply_progress(table, (test_progress){.grant = grant, .succeeded = "1", .failed = "2"});
    apply_retry(table, "2-3", apply_command(table, TABLE_CANCEL));
    ck_assert(!repeat_changes_job(table));
    ck_assert_str_eq(shown_job(table), "waiting=2-3 succeeded=1");
    run_all(table, (test_progress){.succeeded = "2-3"});
    ck_assert_str_eq(shown_results(table), "1:ok 2:ok 3:ok");
}
END_TEST

START_TEST(a_retry_that_another_retry_overtook_does_not_rerun_a_success)
{
    /* Two users choose task 1 at the same moment. By the time the second one's record commits, task
     * 1 has succeeded and task 2 has failed, so the counts alone would let it through. */
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 2});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    uint64_t chosen_at = apply_progress(table, (test_progress){.grant = grant, .failed = "1"});
    apply_retry(table, "1", chosen_at);
    run_all(table, (test_progress){.succeeded = "1"});
    uint64_t latest = apply_progress(table, (test_progress){.grant = grant, .failed = "2"});
    apply_retry(table, "1", chosen_at);
    ck_assert_str_eq(shown_job(table), "succeeded=1 failed=1");
    apply_retry(table, "2", latest);
    ck_assert_str_eq(shown_job(table), "waiting=2 succeeded=1");
}
END_TEST

START_TEST(a_retry_stands_if_only_other_records_came_since_it_was_chosen)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 2});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    uint64_t chosen_at = apply_progress(table, (test_progress){.grant = grant, .failed = "1"});
    apply_progress(table, (test_progress){.grant = grant, .succeeded = "2"});
    apply_retry(table, "1", chosen_at);
    ck_assert_str_eq(shown_job(table), "waiting=1 succeeded=1");
}
END_TEST

START_TEST(a_retry_chosen_just_after_another_stands)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 2});
    uint64_t ended = run_all(table, (test_progress){.failed = "1-2"});
    apply_retry(table, "2", apply_retry(table, "1", ended));
    ck_assert_str_eq(shown_job(table), "waiting=1-2");
}
END_TEST

START_TEST(a_retry_passes_over_tasks_that_have_not_ended_or_do_not_exist)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 3});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    uint64_t latest = apply_progress(table, (test_progress){.grant = grant, .failed = "1"});
    apply_retry(table, "1-9", latest);
    ck_assert_str_eq(shown_job(table), "waiting=1,3 granted=2");
}
END_TEST

START_TEST(a_retry_is_void_while_a_cancelled_job_is_still_stopping)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 2});
    apply_grant(table, (test_grant){.count = 1});
    apply_retry(table, "2", apply_command(table, TABLE_CANCEL));
    ck_assert_str_eq(shown_job(table), "granted=1 cancelled=1");
}
END_TEST

START_TEST(only_a_job_that_is_over_is_removed_and_its_results_go_with_it)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 1});
    apply_command(table, TABLE_REMOVE);
    ck_assert_str_eq(shown_job(table), "waiting=1");
    run_all(table, (test_progress){.succeeded = "1"});
    apply_command(table, TABLE_REMOVE);
    ck_assert(!repeat_changes_job(table));
    ck_assert_str_eq(shown_job(table), "removed");
    ck_assert_str_eq(shown_results(table), "");
    ck_assert(is_remembered_as_success(table));
}
END_TEST

START_TEST(no_late_record_brings_a_removed_job_back)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 1});
    uint64_t ended = run_all(table, (test_progress){.failed = "1"});
    apply_command(table, TABLE_REMOVE);
    apply_rows(table, 1, 1);
    apply_retry(table, "1", ended);
    apply_grant(table, (test_grant){.count = 1});
    ck_assert_str_eq(shown_job(table), "removed");
    ck_assert(!is_remembered_as_success(table));
}
END_TEST

START_TEST(a_job_whose_rows_never_all_came_can_be_removed)
{
    g_autoptr(test_table) table = test_table_new((table_mode)_i, (test_job){.total = 2});
    apply_rows(table, 1, 1);
    apply_command(table, TABLE_REMOVE);
    apply_rows(table, 2, 1);
    ck_assert_str_eq(shown_job(table), "removed");
}
END_TEST

START_TEST(a_delivery_covers_the_files_up_to_its_index_and_a_late_one_undoes_nothing)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 2});
    uint64_t grant = apply_grant(table, (test_grant){.count = 2});
    uint64_t first =
        apply_progress(table, (test_progress){.grant = grant, .succeeded_with_files = "1"});
    uint64_t second =
        apply_progress(table, (test_progress){.grant = grant, .succeeded_with_files = "2"});
    apply_delivery(table, first);
    ck_assert(has_undelivered_files(table));
    apply_delivery(table, second);
    ck_assert(!repeat_changes_job(table));
    apply_delivery(table, first);
    ck_assert(!has_undelivered_files(table));
}
END_TEST

START_TEST(a_delivery_cannot_cover_files_that_come_later)
{
    g_autoptr(test_table) table = test_table_with_job((table_mode)_i, (test_job){.total = 1});
    apply_delivery(table, 1000);
    run_all(table, (test_progress){.succeeded_with_files = "1"});
    ck_assert(has_undelivered_files(table));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, cancel_ends_waiting_tasks_at_once_and_granted_ones_as_they_come_back,
                        0, TABLE_MODES);
    tcase_add_loop_test(tests, a_cancel_that_comes_after_the_end_changes_nothing, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_paused_job_takes_results_but_gives_no_grant_until_it_is_resumed, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, a_job_that_comes_after_another_starts_only_when_it_is_released, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, a_release_does_not_undo_a_pause, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_sample_holds_the_other_tasks_back_until_a_resume, 0, TABLE_MODES);
    tcase_add_loop_test(tests, abandoning_a_job_fails_only_its_waiting_tasks, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_makes_failed_and_cancelled_tasks_wait_again, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_that_another_retry_overtook_does_not_rerun_a_success, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_stands_if_only_other_records_came_since_it_was_chosen, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_chosen_just_after_another_stands, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_passes_over_tasks_that_have_not_ended_or_do_not_exist, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, a_retry_is_void_while_a_cancelled_job_is_still_stopping, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, only_a_job_that_is_over_is_removed_and_its_results_go_with_it, 0,
                        TABLE_MODES);
    tcase_add_loop_test(tests, no_late_record_brings_a_removed_job_back, 0, TABLE_MODES);
    tcase_add_loop_test(tests, a_job_whose_rows_never_all_came_can_be_removed, 0, TABLE_MODES);
    tcase_add_loop_test(tests,
                        a_delivery_covers_the_files_up_to_its_index_and_a_late_one_undoes_nothing,
                        0, TABLE_MODES);
    tcase_add_loop_test(tests, a_delivery_cannot_cover_files_that_come_later, 0, TABLE_MODES);
}
