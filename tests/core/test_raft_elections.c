/* Raft's votes and pre-votes, a message at a time. */
#include "tests/support/raft_harness.h"
#include "tests/support/suite.h"

static test_keeper *follower_of(const char *log)
{
    return keeper_new((keeper_start){.term = 2, .log = log, .commit = 1});
}

/* It stands in term 3. */
static test_keeper *candidate_of(const char *log)
{
    test_keeper *keeper = follower_of(log);
    keeper_tell_to_campaign(keeper, 2, 2);
    return keeper;
}

static bool grants(test_keeper *keeper, vote_request request)
{
    return keeper_request_vote(keeper, request).granted;
}

static void vote_for(test_keeper *keeper, uint64_t peer, uint64_t term)
{
    keeper_answer_vote(keeper, (vote_answer){.peer = peer, .term = term, .granted = true});
}

START_TEST(silence_brings_a_pre_vote_that_raises_no_term)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a");
    keeper_pass(keeper, 990 * MS);
    ck_assert_uint_eq(keeper_sent(keeper, 2).count, 0);
    keeper_pass(keeper, MINUTE);
    vote_request request = keeper_sent(keeper, 2).vote_request;
    ck_assert(request.pre_vote && request.last_index == 2 && request.last_term == 2);
    ck_assert_uint_eq(keeper_look(keeper).term, 2);
}
END_TEST

START_TEST(heartbeats_keep_a_follower_from_campaigning)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    for (int i = 0; i < 10; i++) {
        keeper_append(keeper, (append_request){.peer = 2, .term = 2});
        keeper_pass(keeper, 900 * MS);
    }
    ck_assert_uint_eq(keeper_sent(keeper, 3).count, 0);
}
END_TEST

START_TEST(a_majority_of_pre_votes_starts_an_election_in_the_next_term)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_pass(keeper, ELECTION_TIMEOUT_US);
    keeper_answer_vote(keeper, (vote_answer){.peer = 2, .term = 2, .pre_vote = true});
    ck_assert_uint_eq(keeper_look(keeper).term, 2);
    keeper_answer_vote(keeper,
                       (vote_answer){.peer = 3, .term = 2, .granted = true, .pre_vote = true});
    sent_messages sent = keeper_sent(keeper, 2);
    ck_assert(sent.vote_request.term == 3 && !sent.vote_request.pre_vote && sent.after_sync);
    ck_assert(!keeper_look(keeper).leads);
}
END_TEST

START_TEST(a_winner_appends_an_empty_entry_and_sends_it)
{
    g_autoptr(test_keeper) keeper = candidate_of("1:{123}");
    vote_for(keeper, 2, 3);
    ck_assert(keeper_look(keeper).leads && !keeper_look(keeper).ready);
    ck_assert_str_eq(keeper_look(keeper).log, "1:{123} 3:-");
    ck_assert_str_eq(keeper_sent(keeper, 3).append_request.entries, "3:-");
}
END_TEST

START_TEST(a_repeated_vote_counts_once)
{
    g_autoptr(test_keeper) keeper = candidate_of("1:{12345}");
    vote_for(keeper, 2, 3);
    vote_for(keeper, 2, 3);
    ck_assert(!keeper_look(keeper).leads);
    vote_for(keeper, 3, 3);
    ck_assert(keeper_look(keeper).leads);
}
END_TEST

START_TEST(old_votes_pre_votes_and_the_votes_of_learners_do_not_count)
{
    g_autoptr(test_keeper) keeper = candidate_of("1:{123+4}");
    vote_for(keeper, 2, 2);
    keeper_answer_vote(keeper,
                       (vote_answer){.peer = 2, .term = 3, .granted = true, .pre_vote = true});
    vote_for(keeper, 4, 3);
    ck_assert(keeper_look(keeper).campaigns && keeper_look(keeper).term == 3);
    vote_for(keeper, 2, 3);
    ck_assert(keeper_look(keeper).leads);
}
END_TEST

START_TEST(a_candidates_own_vote_counts_only_once_it_is_on_disk)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_stall_disk(keeper, true);
    keeper_tell_to_campaign(keeper, 2, 2);
    vote_for(keeper, 2, 3);
    ck_assert(!keeper_look(keeper).leads);
    keeper_stall_disk(keeper, false);
    ck_assert(keeper_look(keeper).leads);
}
END_TEST

START_TEST(a_keeper_votes_for_one_candidate_a_term_even_across_a_crash)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    vote_request first = {.peer = 2, .term = 3, .last_index = 1, .last_term = 1};
    vote_request second = {.peer = 3, .term = 3, .last_index = 1, .last_term = 1};
    ck_assert(grants(keeper, first) && keeper_sent(keeper, 2).after_sync);
    ck_assert(!grants(keeper, second));
    keeper_restart(keeper);
    ck_assert(!grants(keeper, second));
    ck_assert(grants(keeper, first));
    second.term = 4;
    ck_assert(grants(keeper, second));
}
END_TEST

START_TEST(a_vote_goes_only_to_a_log_that_is_at_least_as_recent)
{
    static const struct {
        uint64_t last_index;
        uint64_t last_term;
        bool granted;
    } cases[] = {{.last_index = 9, .last_term = 1, .granted = false},
                 {.last_index = 2, .last_term = 2, .granted = false},
                 {.last_index = 3, .last_term = 2, .granted = true},
                 {.last_index = 2, .last_term = 3, .granted = true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_keeper) keeper = follower_of("1:{123} 2:a 2:b");
        vote_request request = {.peer = 2,
                                .term = 4,
                                .last_index = cases[i].last_index,
                                .last_term = cases[i].last_term,
                                .pre_vote = true};
        ck_assert_msg(grants(keeper, request) == cases[i].granted, "pre-vote of case %zu", i);
        request.pre_vote = false;
        ck_assert_msg(grants(keeper, request) == cases[i].granted, "vote of case %zu", i);
    }
}
END_TEST

START_TEST(a_pre_vote_does_not_use_up_the_vote)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    ck_assert(grants(
        keeper,
        (vote_request){.peer = 2, .term = 2, .last_index = 1, .last_term = 1, .pre_vote = true}));
    ck_assert(
        grants(keeper, (vote_request){.peer = 3, .term = 2, .last_index = 1, .last_term = 1}));
}
END_TEST

START_TEST(a_follower_that_has_just_heard_its_leader_refuses_a_pre_vote)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    vote_request request = {
        .peer = 3, .term = 2, .last_index = 1, .last_term = 1, .pre_vote = true};
    keeper_append(keeper, (append_request){.peer = 2, .term = 2});
    keeper_pass(keeper, 500 * MS);
    ck_assert(!grants(keeper, request));
    keeper_pass(keeper, 400 * MS);
    ck_assert(grants(keeper, request));
}
END_TEST

START_TEST(a_leader_refuses_a_pre_vote_and_stays)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    ck_assert(!grants(
        keeper,
        (vote_request){.peer = 3, .term = 2, .last_index = 2, .last_term = 2, .pre_vote = true}));
    ck_assert(keeper_look(keeper).leads);
}
END_TEST

START_TEST(a_request_from_an_old_term_is_refused_with_the_current_term)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    vote_answer answer = keeper_request_vote(
        keeper, (vote_request){.peer = 2, .term = 1, .last_index = 1, .last_term = 1});
    ck_assert(!answer.granted && answer.term == 2);
}
END_TEST

START_TEST(a_candidate_follows_a_leader_of_its_own_term)
{
    g_autoptr(test_keeper) keeper = candidate_of("1:{123}");
    ck_assert(keeper_append(keeper, (append_request){.peer = 2, .term = 3}).matched);
    vote_for(keeper, 3, 3);
    ck_assert(!keeper_look(keeper).campaigns && !keeper_look(keeper).leads);
}
END_TEST

START_TEST(a_leader_steps_down_for_a_later_term_and_stores_it)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_answer_append(keeper, (append_answer){.peer = 2, .term = 5});
    ck_assert(!keeper_look(keeper).leads);
    keeper_restart(keeper);
    ck_assert_uint_eq(keeper_look(keeper).term, 5);
}
END_TEST

START_TEST(a_leader_steps_down_only_when_a_majority_ignores_it)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    for (int i = 0; i < 5; i++) {
        keeper_acknowledge(keeper, 2, 2);
        keeper_pass(keeper, 2 * SECOND);
    }
    ck_assert(keeper_look(keeper).leads);
    keeper_pass(keeper, 1500 * MS);
    ck_assert(!keeper_look(keeper).leads);
}
END_TEST

START_TEST(the_follower_of_a_quiet_log_campaigns_only_when_gossip_loses_the_leader)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_hear_gossip(keeper, 2, 2, true);
    keeper_append(keeper, (append_request){.peer = 2, .term = 2, .quiet = true});
    keeper_pass(keeper, MINUTE);
    ck_assert(!keeper_look(keeper).campaigns);
    keeper_hear_gossip(keeper, 2, 2, false);
    keeper_pass(keeper, ELECTION_TIMEOUT_US);
    ck_assert(keeper_sent(keeper, 3).vote_request.pre_vote);
}
END_TEST

START_TEST(leadership_is_offered_only_to_a_keeper_with_every_entry)
{
    g_autoptr(test_keeper) keeper = keeper_new_leader("123");
    keeper_propose(keeper, "a");
    keeper_transfer_leadership(keeper, 2);
    ck_assert(!keeper_sent(keeper, 2).told_to_campaign);
    keeper_acknowledge(keeper, 2, 3);
    keeper_transfer_leadership(keeper, 2);
    ck_assert(keeper_sent(keeper, 2).told_to_campaign);
}
END_TEST

START_TEST(an_offer_of_leadership_skips_the_pre_vote_and_works_once)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_tell_to_campaign(keeper, 2, 2);
    vote_request request = keeper_sent(keeper, 3).vote_request;
    ck_assert(request.term == 3 && !request.pre_vote);
    keeper_tell_to_campaign(keeper, 2, 2);
    ck_assert_uint_eq(keeper_look(keeper).term, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, silence_brings_a_pre_vote_that_raises_no_term);
    tcase_add_test(tests, heartbeats_keep_a_follower_from_campaigning);
    tcase_add_test(tests, a_majority_of_pre_votes_starts_an_election_in_the_next_term);
    tcase_add_test(tests, a_winner_appends_an_empty_entry_and_sends_it);
    tcase_add_test(tests, a_repeated_vote_counts_once);
    tcase_add_test(tests, old_votes_pre_votes_and_the_votes_of_learners_do_not_count);
    tcase_add_test(tests, a_candidates_own_vote_counts_only_once_it_is_on_disk);
    tcase_add_test(tests, a_keeper_votes_for_one_candidate_a_term_even_across_a_crash);
    tcase_add_test(tests, a_vote_goes_only_to_a_log_that_is_at_least_as_recent);
    tcase_add_test(tests, a_pre_vote_does_not_use_up_the_vote);
    tcase_add_test(tests, a_follower_that_has_just_heard_its_leader_refuses_a_pre_vote);
    tcase_add_test(tests, a_leader_refuses_a_pre_vote_and_stays);
    tcase_add_test(tests, a_request_from_an_old_term_is_refused_with_the_current_term);
    tcase_add_test(tests, a_candidate_follows_a_leader_of_its_own_term);
    tcase_add_test(tests, a_leader_steps_down_for_a_later_term_and_stores_it);
    tcase_add_test(tests, a_leader_steps_down_only_when_a_majority_ignores_it);
    tcase_add_test(tests, the_follower_of_a_quiet_log_campaigns_only_when_gossip_loses_the_leader);
    tcase_add_test(tests, leadership_is_offered_only_to_a_keeper_with_every_entry);
    tcase_add_test(tests, an_offer_of_leadership_skips_the_pre_vote_and_works_once);
}
