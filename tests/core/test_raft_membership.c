/* Raft's changes of keepers and its forced recovery, a message at a time. */
#include "tests/support/raft_harness.h"
#include "tests/support/suite.h"

static test_keeper *follower_of(const char *log)
{
    return keeper_new((keeper_start){.term = 2, .log = log, .commit = 2});
}

/* The term in which another keeper of the log would lead by force. */
static uint64_t forced_term(void)
{
    g_autoptr(test_keeper) other = follower_of("1:{123}");
    keeper_force_leadership(other);
    return keeper_look(other).term;
}

START_TEST(a_learner_gets_entries_but_does_not_commit_them)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123+4");
    keeper_propose(keeper, "a");
    ck_assert_str_eq(keeper_sent(keeper, 4).append_request.entries, "2:a");
    keeper_acknowledge(keeper, 4, 3);
    ck_assert_str_eq(keeper_look(keeper).applied, "");
}
END_TEST

START_TEST(a_learner_never_campaigns)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{234+1}");
    keeper_pass(keeper, MINUTE);
    keeper_tell_to_campaign(keeper, 2, 2);
    ck_assert(!keeper_look(keeper).campaigns && !keeper_sent(keeper, 2).count);
}
END_TEST

START_TEST(a_promotion_needs_a_majority_of_the_new_voters_and_holds_back_the_next_change)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123+4");
    keeper_change_keepers(keeper, "1234");
    ck_assert(keeper_sent(keeper, 2).after_sync);
    keeper_acknowledge(keeper, 2, 3);
    ck_assert(keeper_look(keeper).commit == 2 && !keeper_look(keeper).may_change_keepers);
    keeper_acknowledge(keeper, 4, 3);
    ck_assert(keeper_look(keeper).commit == 3 && keeper_look(keeper).may_change_keepers);
}
END_TEST

START_TEST(a_removed_voter_no_longer_counts)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_change_keepers(keeper, "12+3");
    keeper_acknowledge(keeper, 3, 3);
    ck_assert_uint_eq(keeper_look(keeper).commit, 2);
    keeper_acknowledge(keeper, 2, 3);
    ck_assert_uint_eq(keeper_look(keeper).commit, 3);
}
END_TEST

START_TEST(a_new_leader_changes_no_keepers_until_its_own_entry_commits)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    keeper_elect(keeper);
    ck_assert(!keeper_look(keeper).may_change_keepers);
    keeper_acknowledge(keeper, 2, 3);
    ck_assert(keeper_look(keeper).may_change_keepers);
}
END_TEST

START_TEST(a_change_holds_once_it_is_appended_and_is_undone_if_it_is_truncated)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    keeper_append(
        keeper,
        (append_request){
            .peer = 2, .term = 2, .previous_index = 2, .previous_term = 1, .entries = "2:{1234}"});
    ck_assert_str_eq(keeper_look(keeper).keepers, "1234");
    keeper_append(
        keeper,
        (append_request){
            .peer = 3, .term = 3, .previous_index = 2, .previous_term = 1, .entries = "3:-"});
    ck_assert_str_eq(keeper_look(keeper).keepers, "123");
}
END_TEST

START_TEST(a_recruit_is_caught_up_once_it_has_applied_the_change_and_has_all_output)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_change_keepers(keeper, "123+4");
    keeper_acknowledge(keeper, 2, 3);
    keeper_answer_append(keeper,
                         (append_answer){.peer = 4, .matched = true, .index = 3, .applied = 2});
    ck_assert(!keeper_finds_caught_up(keeper, 4));
    append_answer answer = {
        .peer = 4, .matched = true, .index = 3, .applied = 3, .lacks_output = true};
    keeper_answer_append(keeper, answer);
    ck_assert(!keeper_finds_caught_up(keeper, 4));
    answer.lacks_output = false;
    keeper_answer_append(keeper, answer);
    ck_assert(keeper_finds_caught_up(keeper, 4));
}
END_TEST

START_TEST(a_keeper_is_dismissed_only_once_its_removal_is_committed)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("1234");
    keeper_dismiss(keeper, 4);
    keeper_change_keepers(keeper, "123");
    keeper_dismiss(keeper, 4);
    ck_assert(!keeper_sent(keeper, 4).dismissed);
    keeper_acknowledge(keeper, 2, 3);
    keeper_dismiss(keeper, 4);
    ck_assert(keeper_sent(keeper, 4).dismissed);
}
END_TEST

START_TEST(a_dismissed_keeper_erases_its_copy_and_votes_for_no_log_from_before)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a");
    keeper_tell_dismissed(keeper, 2, 2, 4);
    ck_assert_str_eq(keeper_look(keeper).applied, "");
    keeper_restart(keeper);
    ck_assert_str_eq(keeper_look(keeper).log, "");
    vote_request request = {.peer = 3, .term = 3, .last_index = 3, .last_term = 2};
    ck_assert(!keeper_request_vote(keeper, request).granted);
    request.last_index = 4;
    ck_assert(keeper_request_vote(keeper, request).granted);
}
END_TEST

START_TEST(a_dismissed_keeper_remembers_its_vote)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a");
    vote_request request = {.peer = 2, .term = 3, .last_index = 9, .last_term = 3};
    ck_assert(keeper_request_vote(keeper, request).granted);
    keeper_tell_dismissed(keeper, 2, 3, 4);
    keeper_restart(keeper);
    request.peer = 3;
    ck_assert(!keeper_request_vote(keeper, request).granted);
}
END_TEST

START_TEST(a_late_dismissal_spares_a_keeper_that_was_recruited_again)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:{23} 2:{23+1}");
    keeper_tell_dismissed(keeper, 2, 2, 2);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 2:{23} 2:{23+1}");
}
END_TEST

START_TEST(forced_recovery_commits_the_whole_log_with_no_other_keeper)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 2:b");
    keeper_force_leadership(keeper);
    ck_assert(keeper_look(keeper).ready);
    ck_assert_str_eq(keeper_look(keeper).keepers, "1");
    ck_assert_str_eq(keeper_look(keeper).applied, "a b");
    keeper_restart(keeper);
    keeper_pass(keeper, ELECTION_TIMEOUT_US);
    ck_assert(keeper_look(keeper).ready);
}
END_TEST

START_TEST(the_old_keepers_cannot_unseat_a_forced_leader_however_many_terms_they_had)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    keeper_force_leadership(keeper);
    keeper_append(keeper, (append_request){.peer = 2, .term = 1000000});
    ck_assert(keeper_look(keeper).leads);
    ck_assert_uint_eq(keeper_sent(keeper, 2).vote_answer.term, keeper_look(keeper).term);
}
END_TEST

START_TEST(news_of_a_forced_recovery_erases_even_what_was_committed)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    append_answer answer = keeper_append(
        keeper, (append_request){
                    .peer = 2, .term = forced_term(), .previous_index = 2, .previous_term = 1});
    ck_assert(!answer.matched && answer.index == 0);
    ck_assert_str_eq(keeper_look(keeper).applied, "");
    ck_assert_str_eq(keeper_look(keeper).log, "");
}
END_TEST

START_TEST(after_a_forced_recovery_no_log_from_before_it_gets_a_vote)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a");
    vote_request request = {.peer = 3, .term = forced_term() + 1, .last_index = 9, .last_term = 2};
    ck_assert(!keeper_request_vote(keeper, request).granted);
    request.last_term = forced_term();
    ck_assert(keeper_request_vote(keeper, request).granted);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_learner_gets_entries_but_does_not_commit_them);
    tcase_add_test(tests, a_learner_never_campaigns);
    tcase_add_test(tests,
                   a_promotion_needs_a_majority_of_the_new_voters_and_holds_back_the_next_change);
    tcase_add_test(tests, a_removed_voter_no_longer_counts);
    tcase_add_test(tests, a_new_leader_changes_no_keepers_until_its_own_entry_commits);
    tcase_add_test(tests, a_change_holds_once_it_is_appended_and_is_undone_if_it_is_truncated);
    tcase_add_test(tests, a_recruit_is_caught_up_once_it_has_applied_the_change_and_has_all_output);
    tcase_add_test(tests, a_keeper_is_dismissed_only_once_its_removal_is_committed);
    tcase_add_test(tests, a_dismissed_keeper_erases_its_copy_and_votes_for_no_log_from_before);
    tcase_add_test(tests, a_dismissed_keeper_remembers_its_vote);
    tcase_add_test(tests, a_late_dismissal_spares_a_keeper_that_was_recruited_again);
    tcase_add_test(tests, forced_recovery_commits_the_whole_log_with_no_other_keeper);
    tcase_add_test(tests,
                   the_old_keepers_cannot_unseat_a_forced_leader_however_many_terms_they_had);
    tcase_add_test(tests, news_of_a_forced_recovery_erases_even_what_was_committed);
    tcase_add_test(tests, after_a_forced_recovery_no_log_from_before_it_gets_a_vote);
}
