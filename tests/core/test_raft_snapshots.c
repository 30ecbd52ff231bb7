/* Raft's compaction and snapshots, a message at a time. */
#include "tests/support/raft_harness.h"
#include "tests/support/suite.h"

static test_keeper *follower_of(const char *log)
{
    return keeper_new((keeper_start){.term = 3, .log = log, .commit = 1});
}

/* From agent 2, the leader of term 3, towards a checkpoint at index 5, of term 2. */
static snapshot_page page_of(uint64_t after, uint64_t through)
{
    return (snapshot_page){.peer = 2,
                           .term = 3,
                           .last_index = 5,
                           .last_term = 2,
                           .keepers = "124",
                           .after = after,
                           .through = through};
}

/* It has compacted at indexes 3 and 6, and agent 3 has answered nothing. */
static test_keeper *compacted_leader(void)
{
    test_keeper *keeper = keeper_new(
        (keeper_start){.term = 1, .log = "1:{123}", .commit = 1, .checkpoint_entries = 3});
    keeper_elect(keeper);
    const char *records[] = {"a", "b", "c", "d", "e"};
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        keeper_propose(keeper, records[i]);
        keeper_acknowledge(keeper, 2, 3 + i);
    }
    return keeper;
}

START_TEST(compaction_erases_entries_and_a_restart_goes_on_from_there)
{
    g_autoptr(test_keeper) keeper = compacted_leader();
    ck_assert_str_eq(keeper_look(keeper).log, "2:e");
    keeper_restart(keeper);
    ck_assert_uint_ge(keeper_look(keeper).commit, 6);
    ck_assert_str_eq(keeper_look(keeper).keepers, "123");
    keeper_pass(keeper, ELECTION_TIMEOUT_US);
    ck_assert_uint_eq(keeper_sent(keeper, 2).vote_request.last_index, 7);
}
END_TEST

START_TEST(a_follower_just_behind_the_checkpoint_gets_entries)
{
    g_autoptr(test_keeper) keeper = compacted_leader();
    keeper_acknowledge(keeper, 3, 4);
    ck_assert_str_eq(keeper_sent(keeper, 3).append_request.entries, "2:c 2:d 2:e");
    ck_assert_uint_eq(keeper_sent(keeper, 3).snapshot_page.last_index, 0);
}
END_TEST

START_TEST(a_follower_far_behind_gets_the_items_that_it_lacks_and_then_entries)
{
    g_autoptr(test_keeper) keeper = compacted_leader();
    keeper_answer_append(keeper, (append_answer){.peer = 3, .index = 1, .applied = 1});
    snapshot_page page = keeper_sent(keeper, 3).snapshot_page;
    ck_assert(page.last_index == 6 && page.last_term == 2 && page.after == 1 && page.through == 6);
    ck_assert_str_eq(page.keepers, "123");
    keeper_answer_append(keeper, (append_answer){.peer = 3, .index = 1, .applied = 4});
    ck_assert_uint_eq(keeper_sent(keeper, 3).snapshot_page.after, 4);
    keeper_acknowledge(keeper, 3, 6);
    ck_assert_str_eq(keeper_sent(keeper, 3).append_request.entries, "2:e");
}
END_TEST

START_TEST(a_snapshot_takes_effect_with_its_last_page_and_survives_a_crash)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    append_answer answer = keeper_install(keeper, page_of(1, 3));
    ck_assert(!answer.matched && answer.applied == 3);
    ck_assert_str_eq(keeper_look(keeper).installed, "");
    answer = keeper_install(keeper, page_of(3, 5));
    ck_assert(answer.matched && answer.index == 5 && keeper_sent(keeper, 2).after_sync);
    ck_assert_str_eq(keeper_look(keeper).installed, "2 3 4 5");
    keeper_restart(keeper);
    ck_assert_uint_eq(keeper_look(keeper).commit, 5);
    ck_assert_str_eq(keeper_look(keeper).keepers, "124");
}
END_TEST

START_TEST(a_page_after_a_gap_is_not_taken)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    append_answer answer = keeper_install(keeper, page_of(3, 5));
    ck_assert(!answer.matched && answer.applied == 1);
    ck_assert_uint_eq(keeper_look(keeper).commit, 1);
}
END_TEST

START_TEST(repeated_pages_bring_each_item_once)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_install(keeper, page_of(1, 3));
    keeper_install(keeper, page_of(1, 2));
    keeper_install(keeper, page_of(2, 5));
    ck_assert(keeper_install(keeper, page_of(1, 5)).matched);
    ck_assert_str_eq(keeper_look(keeper).installed, "2 3 4 5");
}
END_TEST

START_TEST(a_late_page_towards_an_earlier_checkpoint_is_not_taken)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    snapshot_page later = page_of(1, 3);
    later.last_index = 8;
    keeper_install(keeper, later);
    ck_assert(!keeper_install(keeper, page_of(3, 5)).matched);
    ck_assert_str_eq(keeper_look(keeper).installed, "");
}
END_TEST

START_TEST(a_new_term_forgets_half_a_snapshot)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_install(keeper, page_of(1, 3));
    snapshot_page rest = page_of(3, 5);
    rest.term = 4;
    append_answer answer = keeper_install(keeper, rest);
    ck_assert(!answer.matched && answer.applied == 1);
}
END_TEST

START_TEST(a_snapshot_keeps_the_later_entries_of_a_log_that_agrees)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 1:b 2:c 2:d 2:e");
    keeper_install(keeper, page_of(1, 5));
    ck_assert_str_eq(keeper_look(keeper).log, "2:e");
}
END_TEST

START_TEST(a_snapshot_drops_the_later_entries_of_a_log_that_disagrees)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123} 1:a 1:b 1:c 1:d 1:e");
    keeper_install(keeper, page_of(1, 5));
    ck_assert_str_eq(keeper_look(keeper).log, "");
}
END_TEST

START_TEST(entries_that_a_snapshot_covers_are_not_applied_again)
{
    g_autoptr(test_keeper) keeper = follower_of("1:{123}");
    keeper_install(keeper, page_of(1, 5));
    keeper_append(keeper, (append_request){.peer = 2,
                                           .term = 3,
                                           .previous_index = 3,
                                           .previous_term = 2,
                                           .entries = "2:c 2:d 3:e",
                                           .commit = 6});
    ck_assert_str_eq(keeper_look(keeper).applied, "e");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, compaction_erases_entries_and_a_restart_goes_on_from_there);
    tcase_add_test(tests, a_follower_just_behind_the_checkpoint_gets_entries);
    tcase_add_test(tests, a_follower_far_behind_gets_the_items_that_it_lacks_and_then_entries);
    tcase_add_test(tests, a_snapshot_takes_effect_with_its_last_page_and_survives_a_crash);
    tcase_add_test(tests, a_page_after_a_gap_is_not_taken);
    tcase_add_test(tests, repeated_pages_bring_each_item_once);
    tcase_add_test(tests, a_late_page_towards_an_earlier_checkpoint_is_not_taken);
    tcase_add_test(tests, a_new_term_forgets_half_a_snapshot);
    tcase_add_test(tests, a_snapshot_keeps_the_later_entries_of_a_log_that_agrees);
    tcase_add_test(tests, a_snapshot_drops_the_later_entries_of_a_log_that_disagrees);
    tcase_add_test(tests, entries_that_a_snapshot_covers_are_not_applied_again);
}
