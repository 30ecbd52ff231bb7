/* The record of an agent's latest decision. */
#include "tests/support/story.h"
#include "tests/support/suite.h"

static const balancer *balancer_of(const story *pool, uint32_t agent)
{
    return node_balancer(story_agent(pool, agent)->node);
}

static const giver *giver_of(const story *pool, uint32_t agent)
{
    return balancer_giver(balancer_of(pool, agent));
}

static story *pool_under(int kind, uint32_t agents)
{
    policy chosen = POLICY_DEFAULT;
    chosen.kind = (policy_kind)kind;
    return story_new_with_policy(1, agents, 1, chosen);
}

START_TEST(a_decision_holds_its_load_its_ranking_and_the_answers)
{
    g_autoptr(story) pool = pool_under(_i, 8);
    const decision *made = giver_decision(giver_of(pool, 0));
    job_key sweep = story_submit(pool, 0, 4);
    STORY_AWAIT(pool, SECOND, made->at_us);
    ck_assert_str_eq(made->job.text, story_job(pool, sweep)->id.text);
    ck_assert_uint_eq(made->in_view, 7);

    bit_vector fittest[5];
    ck_assert_uint_eq(giver_rank(giver_of(pool, 0), fittest, 5), 5);
    ck_assert_uint_eq(fittest[0], made->chosen);
    for (uint32_t i = 1; i < 5; i++) {
        ck_assert(!wire_has_id(fittest, i, fittest[i]));
        ck_assert_double_le(fitness_cost_s(&made->fitness_input, fittest[i - 1]),
                            fitness_cost_s(&made->fitness_input, fittest[i]));
    }

    load_reading then = balancer_load_reading_at_decision(balancer_of(pool, 0));
    ck_assert(then.level == HEAVY && then.at_us == made->at_us);
    ck_assert_uint_ge(then.tno, 3);
    story_pass(pool, 4 * MS); /* for the answers, and not for the next wave */
    uint64_t moved = 0;
    for (bit_vector left = made->chosen; left; left &= left - 1) {
        ck_assert_int_eq(made->sent_requests[lowest_bit(left)].reply, REPLY_ACCEPTED);
        moved += decision_moved(made, lowest_bit(left));
    }
    ck_assert_uint_eq(moved, 3);
}
END_TEST

START_TEST(a_full_peer_refuses_under_the_papers_policy_and_accepts_later_under_ours)
{
    g_autoptr(story) pool = pool_under(_i, 2);
    pool->task_us[0] = MINUTE;
    story_submit(pool, 1, 1);
    story_pass(pool, 100 * MS);
    story_submit(pool, 0, 3);
    story_pass(pool, 100 * MS);
    const decision *made = giver_decision(giver_of(pool, 0));
    ck_assert_uint_eq(made->chosen, 1);
    ck_assert_int_eq(made->sent_requests[0].reply, _i == POLICY_PAPER ? REPLY_REFUSED : REPLY_NONE);
    ck_assert_uint_eq(decision_moved(made, 0), 0);
    STORY_AWAIT(pool, 2 * SECOND, made->sent_requests[0].reply == REPLY_ACCEPTED);
    ck_assert_uint_eq(decision_moved(made, 0), 1);
}
END_TEST

START_TEST(an_agent_alone_abstains)
{
    g_autoptr(story) pool = story_new(1, 1, 1);
    story_finish(pool, story_submit(pool, 0, 1));
    ck_assert_int_eq(giver_abstention(giver_of(pool, 0)).at_us, 0);
    story_finish(pool, story_submit(pool, 0, 3));
    ck_assert_int_gt(giver_abstention(giver_of(pool, 0)).at_us, 0);
    ck_assert_int_eq(giver_decision(giver_of(pool, 0))->at_us, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_decision_holds_its_load_its_ranking_and_the_answers, 0, 2);
    tcase_add_loop_test(
        tests, a_full_peer_refuses_under_the_papers_policy_and_accepts_later_under_ours, 0, 2);
    tcase_add_test(tests, an_agent_alone_abstains);
}
