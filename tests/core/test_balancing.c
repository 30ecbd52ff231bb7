#include "tests/support/story.h"
#include "tests/support/suite.h"

#define SEEDS 5

static const giver *giver_of(const story *pool, uint32_t agent)
{
    return balancer_giver(node_balancer(story_agent(pool, agent)->node));
}

static double ptu_s(const story *pool, uint32_t agent)
{
    return balancer_gauge(node_balancer(story_agent(pool, agent)->node)).ptu_s;
}

static int64_t time_job(story *pool, uint32_t agent, uint32_t tasks)
{
    int64_t began_us = story_now_us(pool);
    story_finish(pool, story_submit(pool, agent, tasks));
    return story_now_us(pool) - began_us;
}

START_TEST(a_sweep_runs_on_every_agent_once_a_task)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 8, 1);
    for (int i = 0; i < 8; i++)
        pool->task_us[i] = 5 * MS;
    job_key sweep = story_submit(pool, 0, 2000);
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    ck_assert_uint_eq(story_starts_of(pool, sweep), 2000);
    for (uint32_t i = 0; i < 8; i++)
        ck_assert_uint_gt(story_starts_on(pool, sweep, i), 150);
    ck_assert_uint_lt(giver_tally(giver_of(pool, 0)).decisions, 50);
}
END_TEST

START_TEST(unequal_agents_are_learnt_and_the_slow_are_kept_off_the_tail)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 8, 1);
    for (int i = 0; i < 8; i++)
        pool->task_us[i] = 250 * MS << i / 2;
    uint32_t home = (uint32_t)_i % 8;
    time_job(pool, home, 16 + 6 * (uint32_t)_i);
    story_pass(pool, 100 * MS);
    for (uint32_t i = 0; i < 8; i++)
        ck_assert_double_eq_tol(ptu_s(pool, i) / ptu_s(pool, 0) / (1 << i / 2), 1, 0.25);
    ck_assert_int_le(time_job(pool, home, 64), 4800 * MS);
    ck_assert_int_le(time_job(pool, home, 12), 1100 * MS);
    ck_assert_int_le(time_job(pool, 7 - home, 12), 1100 * MS);
}
END_TEST

START_TEST(a_short_job_does_not_wait_for_a_sweep)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 2);
    int64_t task_us = _i % 2 ? 20 * MS : SECOND;
    for (int i = 0; i < 4; i++)
        pool->task_us[i] = task_us;
    story_submit(pool, 0, 10000);
    story_pass(pool, 3 * SECOND + 7 * MS * _i);
    ck_assert_int_le(time_job(pool, (uint32_t)_i / 2 % 2, 1), 3 * task_us);
}
END_TEST

START_TEST(an_agent_that_slows_down_passes_on_what_it_took_ahead)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 3, 1);
    for (int i = 0; i < 3; i++)
        pool->task_us[i] = 5 * MS;
    job_key sweep = story_submit(pool, 0, 1500);
    story_pass(pool, SECOND);
    pool->task_us[2] = 20 * SECOND;
    story_finish(pool, sweep);

    const members *known = node_members(story_agent(pool, 2)->node);
    uint64_t passed = giver_moved(giver_of(pool, 2), members_at(known, 1), true) +
                      giver_moved(giver_of(pool, 2), members_at(known, 2), true);
    ck_assert_uint_gt(passed, 0);
    ck_assert_uint_gt(giver_tally(giver_of(pool, 2)).decisions, 0);
    ck_assert_uint_eq(story_starts_of(pool, sweep), 1500);
    ck_assert_int_lt(story_now_us(pool), 25 * SECOND);
}
END_TEST

START_TEST(a_wide_task_is_not_starved_by_narrow_ones)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 2, 4);
    pool->task_us[1] = 1100 * MS;
    story_submit(pool, 0, 10000);
    story_pass(pool, 2500 * MS);
    Resources needs = RESOURCES__INIT;
    needs.cpus = 4;
    Plan wide = PLAN__INIT;
    wide.total = 1;
    wide.needs = &needs;
    story_finish(pool, story_submit_plan(pool, (uint32_t)_i % 2, wide));
    ck_assert_int_lt(story_now_us(pool), 10 * SECOND);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sweep_runs_on_every_agent_once_a_task, 0, SEEDS);
    tcase_add_loop_test(tests, unequal_agents_are_learnt_and_the_slow_are_kept_off_the_tail, 0, 8);
    tcase_add_loop_test(tests, a_short_job_does_not_wait_for_a_sweep, 0, 8);
    tcase_add_loop_test(tests, an_agent_that_slows_down_passes_on_what_it_took_ahead, 0, SEEDS);
    tcase_add_loop_test(tests, a_wide_task_is_not_starved_by_narrow_ones, 0, SEEDS);
}
