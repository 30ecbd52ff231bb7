/* Raft's log matching and its rules for committing, a message at a time. */
#include "tests/support/raft_harness.h"
#include "tests/support/suite.h"

static test_keeper *follower_of(const char *log)
{
    return keeper_new((keeper_start){.term = 3, .log = log, .commit = 1});
}

/* From agent 2, the leader of term 3. */
static append_request after(uint64_t index, uint64_t term, const char *entries)
{
    return (append_request){
        .peer = 2, .term = 3, .previous_index = index, .previous_term = term, .entries = entries};
}

START_TEST(a_follower_answers_for_entries_only_once_they_are_durable)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    append_answer answer = keeper_append(keeper, after(1, 1, "3:a 3:b"));
    ck_assert(answer.matched && answer.index == 3 && keeper_sent(keeper, 2).after_sync);
    keeper_restart(keeper);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 3:a 3:b");
    ck_assert_str_eq(keeper_look(keeper).applied, "");
}
END_TEST

START_TEST(entries_after_a_gap_are_refused_with_the_end_of_the_log)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    append_answer answer = keeper_append(keeper, after(3, 1, "3:c"));
    ck_assert(!answer.matched && answer.index == 2);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 1:a");
}
END_TEST

START_TEST(entries_after_one_of_another_term_are_refused_with_the_commit_index)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 1:b");
    append_request request = after(3, 2, "3:c");
    request.commit = 4;
    append_answer answer = keeper_append(keeper, request);
    ck_assert(!answer.matched && answer.index == 1);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 1:a 1:b");
    ck_assert_str_eq(keeper_look(keeper).applied, "");
}
END_TEST

START_TEST(a_conflicting_entry_is_dropped_with_all_that_follow)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 2:b 2:c 2:d");
    ck_assert_uint_eq(keeper_append(keeper, after(1, 1, "1:a 3:x")).index, 3);
    keeper_restart(keeper);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 1:a 3:x");
}
END_TEST

START_TEST(a_late_copy_of_earlier_entries_drops_nothing)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 3:a 3:b");
    append_answer answer = keeper_append(keeper, after(1, 1, "3:a"));
    ck_assert(answer.matched && answer.index == 2);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 3:a 3:b");
}
END_TEST

START_TEST(entries_from_a_deposed_leader_are_ignored_and_it_is_told_the_term)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    append_request request = after(1, 1, "2:a");
    request.term = 2;
    ck_assert(!keeper_append(keeper, request).matched);
    ck_assert_uint_eq(keeper_sent(keeper, 2).vote_answer.term, 3);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123}");
}
END_TEST

START_TEST(a_follower_commits_no_further_than_its_log_is_known_to_match)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 2:stale");
    append_request heartbeat = after(2, 1, "");
    heartbeat.commit = 3;
    keeper_append(keeper, heartbeat);
    ck_assert_str_eq(keeper_look(keeper).applied, "a");
}
END_TEST

START_TEST(each_record_is_applied_once_and_in_order)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    append_request request = after(1, 1, "3:a 3:b 3:c");
    const uint64_t commits[] = {3, 3, 2, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(commits); i++) {
        request.commit = commits[i];
        keeper_append(keeper, request);
    }
    ck_assert_str_eq(keeper_look(keeper).applied, "a b c");
}
END_TEST

START_TEST(a_restart_applies_only_what_was_committed)
{
    g_autoptr(test_keeper) keeper =
        keeper_new((keeper_start){.term = 1, .log = "1:{123} 1:a 1:b", .commit = 2});
    ck_assert_str_eq(keeper_look(keeper).applied, "a");
}
END_TEST

START_TEST(an_entry_commits_once_a_majority_of_voters_has_it)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("12345");
    keeper_propose(keeper, "a");
    keeper_acknowledge(keeper, 2, 3);
    keeper_repeat_answer(keeper, 2);
    ck_assert_str_eq(keeper_look(keeper).applied, "");
    keeper_acknowledge(keeper, 3, 3);
    ck_assert_str_eq(keeper_look(keeper).applied, "a");
    keeper_pass(keeper, 300 * MS);
    ck_assert_uint_eq(keeper_sent(keeper, 2).append_request.commit, 3);
}
END_TEST

START_TEST(a_leader_counts_its_own_copy_only_once_it_is_on_disk)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_stall_disk(keeper, true);
    keeper_propose(keeper, "a");
    keeper_acknowledge(keeper, 2, 3);
    ck_assert_str_eq(keeper_look(keeper).applied, "");
    keeper_stall_disk(keeper, false);
    ck_assert_str_eq(keeper_look(keeper).applied, "a");
}
END_TEST

START_TEST(an_entry_of_an_earlier_term_commits_only_with_one_of_the_current_term)
{
    /* Figure 8 of the Raft paper. Agent 3 may hold an entry of term 3 at index 2. It could still
     * win agent 2's vote and overwrite "a", although a majority has that. */
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a");
    keeper_elect(keeper);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 2:a 4:-");
    keeper_acknowledge(keeper, 2, 2);
    ck_assert_uint_eq(keeper_look(keeper).commit, 1);
    ck_assert(!keeper_look(keeper).ready);
    keeper_acknowledge(keeper, 2, 3);
    ck_assert_str_eq(keeper_look(keeper).applied, "a");
    ck_assert(keeper_look(keeper).ready);
}
END_TEST

START_TEST(an_answer_from_an_earlier_term_commits_nothing)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_propose(keeper, "a");
    keeper_answer_append(keeper,
                         (append_answer){.peer = 2, .term = 1, .matched = true, .index = 3});
    ck_assert_str_eq(keeper_look(keeper).applied, "");
}
END_TEST

START_TEST(a_refusal_makes_the_leader_send_from_where_the_follower_is)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a 2:b");
    keeper_elect(keeper);
    keeper_answer_append(keeper, (append_answer){.peer = 2, .index = 1});
    append_request sent = keeper_sent(keeper, 2).append_request;
    ck_assert(sent.previous_index == 1 && sent.previous_term == 1);
    ck_assert_str_eq(sent.entries, "2:a 2:b 4:-");
}
END_TEST

START_TEST(one_batch_is_in_flight_and_a_lost_one_goes_again_after_a_heartbeat)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_propose(keeper, "a");
    keeper_propose(keeper, "b");
    ck_assert_str_eq(keeper_sent(keeper, 2).append_request.entries, "2:a");
    keeper_pass(keeper, 300 * MS);
    ck_assert_str_eq(keeper_sent(keeper, 2).append_request.entries, "");
    keeper_acknowledge(keeper, 2, 2);
    ck_assert_str_eq(keeper_sent(keeper, 2).append_request.entries, "2:a 2:b");
}
END_TEST

START_TEST(a_barrier_needs_answers_to_messages_sent_after_it_was_raised)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_raise_barrier(keeper);
    keeper_repeat_answer(keeper, 2);
    ck_assert(!keeper_has_passed_barrier(keeper));
    keeper_acknowledge(keeper, 2, 2);
    ck_assert(keeper_has_passed_barrier(keeper));
}
END_TEST

START_TEST(a_barrier_waits_for_what_was_proposed_before_it)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_propose(keeper, "a");
    keeper_raise_barrier(keeper);
    keeper_acknowledge(keeper, 2, 2);
    ck_assert(!keeper_has_passed_barrier(keeper));
    keeper_acknowledge(keeper, 2, 3);
    ck_assert(keeper_has_passed_barrier(keeper));
}
END_TEST

START_TEST(an_idle_leader_falls_silent_until_the_next_proposal)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("12");
    keeper_set_idle(keeper);
    keeper_pass(keeper, 300 * MS);
    ck_assert(keeper_sent(keeper, 2).append_request.quiet);
    keeper_acknowledge(keeper, 2, 2);
    uint32_t count = keeper_sent(keeper, 2).count;
    keeper_pass(keeper, MINUTE);
    ck_assert_uint_eq(keeper_sent(keeper, 2).count, count);
    keeper_propose(keeper, "a");
    ck_assert_str_eq(keeper_sent(keeper, 2).append_request.entries, "2:a");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_follower_answers_for_entries_only_once_they_are_durable);
    tcase_add_test(tests, entries_after_a_gap_are_refused_with_the_end_of_the_log);
    tcase_add_test(tests, entries_after_one_of_another_term_are_refused_with_the_commit_index);
    tcase_add_test(tests, a_conflicting_entry_is_dropped_with_all_that_follow);
    tcase_add_test(tests, a_late_copy_of_earlier_entries_drops_nothing);
    tcase_add_test(tests, entries_from_a_deposed_leader_are_ignored_and_it_is_told_the_term);
    tcase_add_test(tests, a_follower_commits_no_further_than_its_log_is_known_to_match);
    tcase_add_test(tests, each_record_is_applied_once_and_in_order);
    tcase_add_test(tests, a_restart_applies_only_what_was_committed);
    tcase_add_test(tests, an_entry_commits_once_a_majority_of_voters_has_it);
    tcase_add_test(tests, a_leader_counts_its_own_copy_only_once_it_is_on_disk);
    tcase_add_test(tests, an_entry_of_an_earlier_term_commits_only_with_one_of_the_current_term);
    tcase_add_test(tests, an_answer_from_an_earlier_term_commits_nothing);
    tcase_add_test(tests, a_refusal_makes_the_leader_send_from_where_the_follower_is);
    tcase_add_test(tests, one_batch_is_in_flight_and_a_lost_one_goes_again_after_a_heartbeat);
    tcase_add_test(tests, a_barrier_needs_answers_to_messages_sent_after_it_was_raised);
    tcase_add_test(tests, a_barrier_waits_for_what_was_proposed_before_it);
    tcase_add_test(tests, an_idle_leader_falls_silent_until_the_next_proposal);
}
