/* `shoal explain`, on real pools. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

static const char *explain(const char *arguments)
{
    return shell_ok("shoal explain %s | tr -s ' \\n' ' '", arguments);
}

START_TEST(it_tells_the_vectors_and_the_answers_at_any_agent)
{
    pool_start(3, "--slots 1");
    const char *job = pool_submit("--array 1-30 'sleep 99; : {}'");
    shell_until("shoal explain a0 --dir a1 --json | jq -e '.load.level == \"heavy\" and "
                "([.decision.candidates[] | select(.asked)] | length > 0 and "
                "all(.answer == \"accepted\" and .given == 1 and .stands))'");
    shell_ok("shoal explain --json | jq -e '.decision | .job == \"%s\" and .in_view == 2 and "
             ".load.vql_s >= .load.t_up_s and (.fittest | length > 1 and "
             "map(.cost_s) == (map(.cost_s) | sort) and "
             "all(.tmpt_s + .tmtt_s + .ttpt_s - .cost_s | fabs < 0.01))'",
             job);
    const char *words = explain("a0 --dir a2");
    assert_contains(words, "a0 is heavy: Tno 28 x Ptu");
    assert_contains(words, "VECTOR TMPT/s TMTT/s TTPT/s COST/s");
    assert_contains(words, "given 1 task");

    words = explain("a1");
    assert_contains(words, "It has taken 1 task from a0. It has made no decision");
    assert_contains(words, "shoal explain a0");
    shell_ok("shoal explain a1 --json | jq -e '.decision == null and .decisions == 0'");
}
END_TEST

START_TEST(under_the_papers_policy_a_full_peer_refuses)
{
    pool_start(2, "--slots 1 --policy paper --t-low 0.0001 --t-up 0.0002");
    pool_submit("--array 1-30 'sleep 99; : {}'");
    shell_until(
        "shoal explain | tr -s ' \\n' ' ' | grep 'fixed: .* paper.s policy.* a1 [0-9.]* refused'");
}
END_TEST

START_TEST(it_says_why_there_is_nothing_to_tell)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run sleep ::: 0.1 0 0");
    assert_contains(explain(""), "asked no one: it has no peers");
    pool_start_agent(1, "--slots 0");
    pool_await(2);
    assert_contains(explain("a1"), "a1 is a guest");
    shell_ok("shoal down --dir a1");
    shell_until("shoal explain a1 2>&1 | grep 'a1 is down'");
    shell_result unknown = shell("shoal explain $'b\\e[2J'");
    ck_assert_int_eq(unknown.status, 255);
    assert_contains(unknown.err, "no agent called \"b\\x1b[2J\"");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, it_tells_the_vectors_and_the_answers_at_any_agent);
    tcase_add_test(tests, under_the_papers_policy_a_full_peer_refuses);
    tcase_add_test(tests, it_says_why_there_is_nothing_to_tell);
}
