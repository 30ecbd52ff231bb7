#include "tests/support/story.h"
#include "tests/support/suite.h"

#include <math.h>

#define SEEDS 5

static const giver *giver_of(const story *pool, uint32_t agent)
{
    return balancer_giver(node_balancer(story_agent(pool, agent)->node));
}

static double ptu_s(const story *pool, uint32_t agent)
{
    return balancer_load_reading(node_balancer(story_agent(pool, agent)->node)).ptu_s;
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
    ck_assert_uint_lt(giver_totals(giver_of(pool, 0)).decisions, 50);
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

START_TEST(sweeps_of_any_length_end_near_the_optimum)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 8, 1);
    for (int i = 0; i < 8; i++)
        pool->task_us[i] = (250 * MS << i / 2) + i % 3 * MS;
    time_job(pool, 0, 32);
    double ratios = 0;
    int jobs = 0;
    for (uint32_t tasks = 8 + (uint32_t)_i; tasks <= 400; tasks += tasks / 4, jobs++) {
        int64_t steps = 1;
        while (2 * (steps + steps / 2 + steps / 4 + steps / 8) < tasks)
            steps++;
        ratios += (double)time_job(pool, tasks % 8, tasks) / (double)(steps * 250 * MS);
    }
    ck_assert_double_lt(ratios / jobs, 1.1);
}
END_TEST

/* Speeds are learnt from one command, and then another has tasks of a second, of four, or of an
 * hour.
 */
START_TEST(the_first_sweep_of_a_new_command_ends_near_the_optimum)
{
    static const struct {
        uint32_t tasks;
        int64_t steps;
    } optima[] = {{8, 3}, {12, 4}, {20, 6}, {40, 12}};
    int64_t step_us = (int64_t[]){SECOND, 4 * SECOND, 60 * MINUTE}[_i / 4];
    g_autoptr(story) pool = story_new((uint64_t)_i, 8, 1);
    for (int i = 0; i < 8; i++)
        pool->task_us[i] = (250 * MS << i / 2) + i % 3 * MS;
    time_job(pool, 0, 32);
    for (int i = 0; i < 8; i++)
        pool->task_us[i] = (step_us << i / 2) + i % 3 * MS;
    JobSpec other = JOB_SPEC__INIT;
    other.kind = 1;
    other.total = optima[_i % 4].tasks;
    job_key sweep = story_submit_spec(pool, (uint32_t)_i * 3 % 8, other);
    STORY_AWAIT(pool, optima[_i % 4].steps * step_us * 11 / 10,
                job_is_over(story_job(pool, sweep)));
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
    ck_assert_uint_gt(giver_totals(giver_of(pool, 2)).decisions, 0);
    ck_assert_uint_eq(story_starts_of(pool, sweep), 1500);
    ck_assert_int_lt(story_now_us(pool), 25 * SECOND);
}
END_TEST

/* The batch of a job with -j 2 cannot go on to an agent of more slots, but other tasks can. */
START_TEST(a_stale_batch_that_suits_no_peer_holds_up_no_other_job)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 1, 2);
    story_add(pool, 4, 1);
    story_pass(pool, 2 * SECOND);
    pool->task_us[0] = pool->task_us[1] = 5 * MS;
    JobSpec limited = JOB_SPEC__INIT;
    limited.total = 2000;
    limited.per_agent = 2;
    story_submit_spec(pool, 0, limited);
    story_pass(pool, 500 * MS);
    pool->task_us[0] = MINUTE;
    story_pass(pool, 600 * MS);
    job_key other = story_submit(pool, 0, 10);
    STORY_AWAIT(pool, SECOND, story_starts_of(pool, other) == 10);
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
    JobSpec wide = JOB_SPEC__INIT;
    wide.total = 1;
    wide.needs = &needs;
    story_finish(pool, story_submit_spec(pool, (uint32_t)_i % 2, wide));
    ck_assert_int_lt(story_now_us(pool), 10 * SECOND);
}
END_TEST

/* Draws each agent's next run time afresh every millisecond: exponential, about its own mean. */
static void finish_unequal_tasks(story *pool, job_key key, const int64_t *mean_us, uint64_t seed)
{
    rng random = {.state = seed};
    while (!job_is_over(story_job(pool, key))) {
        for (uint32_t i = 0; i < world_size(pool->world); i++)
            pool->task_us[i] = 1 + (int64_t)rng_exponential(&random, (double)mean_us[i]);
        story_pass(pool, MS);
    }
}

START_TEST(the_shortest_tasks_leave_ptu_alone)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 3, 1);
    finish_unequal_tasks(pool, story_submit(pool, 0, 2000), (int64_t[]){3 * MS, MS, MS},
                         (uint64_t)_i);
    for (uint32_t i = 0; i < 3; i++)
        ck_assert_double_eq_tol(ptu_s(pool, i), 1, 0.05);
}
END_TEST

START_TEST(unequal_tasks_show_the_slow_agent_and_slander_no_other)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 1);
    finish_unequal_tasks(pool, story_submit(pool, 0, 2000),
                         (int64_t[]){100 * MS, 100 * MS, 100 * MS, 600 * MS}, (uint64_t)_i);
    for (uint32_t i = 1; i < 3; i++)
        ck_assert_double_eq_tol(log(ptu_s(pool, i) / ptu_s(pool, 0)), 0, log(1.5));
    ck_assert_double_gt(ptu_s(pool, 3) / ptu_s(pool, 0), 3);
}
END_TEST

static void draw_exponential(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    rng random = {.state = rng_mix(attempt->serial)};
    double mean_us = (double)(attempt->ends_us - attempt->started_us);
    attempt->ends_us = attempt->started_us + 1 + (int64_t)rng_exponential(&random, mean_us);
}

/* Their results come shortest first, which must not pass for a change of speed. */
START_TEST(agents_of_many_slots_are_judged_by_complete_rounds)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 16);
    pool->on_start = draw_exponential;
    pool->task_us[3] = _i % 2 ? 3 * SECOND : SECOND;
    rng random = {.state = (uint64_t)_i};
    for (int job = 0; job < 300; job++) {
        story_submit(pool, rng_below(&random, 4), 10);
        story_pass(pool, (int64_t)rng_exponential(&random, 10 * SECOND / (0.6 * 64)));
    }
    /* Once an agent is known to be slow it gets few tasks, which tell little of how slow. */
    for (uint32_t i = 1; i < 4; i++)
        if (pool->task_us[i] == SECOND)
            ck_assert_double_eq_tol(log(ptu_s(pool, i) / ptu_s(pool, 0)), 0, log(1.3));
        else
            ck_assert_double_gt(ptu_s(pool, i) / ptu_s(pool, 0), 2);
}
END_TEST

START_TEST(one_long_task_is_forgiven_and_a_lasting_change_is_learnt)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 3, 1);
    story_submit(pool, 0, 10000);
    story_pass(pool, 20500 * MS);
    pool->task_us[1] = 10 * SECOND;
    story_pass(pool, 11500 * MS);
    ck_assert_double_lt(ptu_s(pool, 1) / ptu_s(pool, 2), 1.2);
    story_pass(pool, MINUTE);
    ck_assert_double_eq_tol(ptu_s(pool, 1) / ptu_s(pool, 2), 10, 1.5);
}
END_TEST

START_TEST(a_larger_job_of_the_same_kind_makes_no_agent_look_slow)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 1);
    for (int i = 0; i < 3; i++)
        time_job(pool, 0, 20);
    for (int i = 0; i < 4; i++)
        pool->task_us[i] = 10 * SECOND;
    time_job(pool, 0, 40);
    for (uint32_t i = 0; i < 4; i++)
        ck_assert_double_eq_tol(ptu_s(pool, i), 1, 0.25);
}
END_TEST

START_TEST(two_sweeps_share_even_the_home_of_one)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 3, 16);
    job_key first = story_submit(pool, 0, 100000);
    story_pass(pool, 5 * SECOND);
    job_key second = story_submit(pool, 1, 100000);
    uint32_t head_start = story_starts_on(pool, first, 0);
    story_pass(pool, 30 * SECOND);
    double ratio =
        (double)story_starts_on(pool, second, 0) / (story_starts_on(pool, first, 0) - head_start);
    ck_assert_double_eq_tol(log(ratio), 0, log(2));
}
END_TEST

START_TEST(sweeps_of_unequal_tasks_share_evenly_too)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 16);
    pool->on_start = draw_exponential;
    job_key first = story_submit(pool, 0, 100000), second = story_submit(pool, 1, 100000);
    story_pass(pool, 30 * SECOND);
    ck_assert_double_eq_tol(
        log((double)story_starts_of(pool, first) / story_starts_of(pool, second)), 0, log(1.3));
}
END_TEST

START_TEST(a_higher_priority_takes_the_whole_pool)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 1);
    story_submit(pool, 0, 10000);
    story_pass(pool, 2500 * MS);
    JobSpec urgent = JOB_SPEC__INIT;
    urgent.total = 40;
    urgent.priority = 1;
    int64_t began_us = story_now_us(pool);
    story_finish(pool, story_submit_spec(pool, (uint32_t)_i % 2, urgent));
    ck_assert_int_lt(story_now_us(pool) - began_us, 12 * SECOND);
}
END_TEST

START_TEST(a_choosy_job_runs_only_where_and_as_it_may)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 6, 4);
    JobSpec choosy = JOB_SPEC__INIT;
    choosy.total = 8;
    choosy.on = (char *[]){"a5"};
    choosy.n_on = 1;
    choosy.per_agent = 2;
    int64_t began_us = story_now_us(pool);
    job_key key = story_submit_spec(pool, 0, choosy);
    story_finish(pool, key);
    ck_assert_uint_eq(story_starts_on(pool, key, 5), 8);
    ck_assert_int_eq((story_now_us(pool) - began_us) / SECOND, 4);
}
END_TEST

START_TEST(pinned_thresholds_strand_no_task)
{
    policy pinned = POLICY_DEFAULT;
    pinned.kind = _i ? POLICY_PAPER : POLICY_ADAPTIVE;
    pinned.t_low_s = 0;
    pinned.t_up_s = 100;
    g_autoptr(story) pool = story_new_with_policy(1, 2, 1, pinned);
    job_key jobs[2];
    for (uint32_t i = 0; i < 2; i++) {
        JobSpec elsewhere = JOB_SPEC__INIT;
        elsewhere.total = 3;
        elsewhere.on = (char *[]){i ? "a0" : "a1"};
        elsewhere.n_on = 1;
        jobs[i] = story_submit_spec(pool, i, elsewhere);
    }
    for (uint32_t i = 0; i < 2; i++)
        ck_assert(job_has_succeeded(story_finish(pool, jobs[i])));
    job_key plain = story_submit(pool, 0, 10);
    story_finish(pool, plain);
    ck_assert_uint_eq(story_starts_on(pool, plain, 0), 10);
}
END_TEST

/* Too briefly for anyone to suspect it, so only the request's lapse can bring it back in. */
START_TEST(a_lost_request_is_made_again)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 5, 1);
    time_job(pool, 0, 5);
    uint32_t deaf = 1;
    while (logs_all(node_logs(story_agent(pool, deaf)->node))->len)
        deaf++;
    pool->cut_off[deaf] = true;
    job_key sweep = story_submit(pool, 0, 100);
    story_pass(pool, 200 * MS);
    pool->cut_off[deaf] = false;
    story_finish(pool, sweep);
    ck_assert_uint_ge(story_starts_on(pool, sweep, deaf), 14);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_sweep_runs_on_every_agent_once_a_task, 0, SEEDS);
    tcase_add_loop_test(tests, unequal_agents_are_learnt_and_the_slow_are_kept_off_the_tail, 0, 8);
    tcase_add_loop_test(tests, sweeps_of_any_length_end_near_the_optimum, 0, 2);
    tcase_add_loop_test(tests, the_first_sweep_of_a_new_command_ends_near_the_optimum, 0, 10);
    tcase_add_loop_test(tests, a_short_job_does_not_wait_for_a_sweep, 0, 8);
    tcase_add_loop_test(tests, an_agent_that_slows_down_passes_on_what_it_took_ahead, 0, SEEDS);
    tcase_add_test(tests, a_stale_batch_that_suits_no_peer_holds_up_no_other_job);
    tcase_add_loop_test(tests, a_wide_task_is_not_starved_by_narrow_ones, 0, SEEDS);
    tcase_add_loop_test(tests, the_shortest_tasks_leave_ptu_alone, 0, 2);
    tcase_add_loop_test(tests, unequal_tasks_show_the_slow_agent_and_slander_no_other, 0, 2);
    tcase_add_loop_test(tests, agents_of_many_slots_are_judged_by_complete_rounds, 0, 4);
    tcase_add_loop_test(tests, one_long_task_is_forgiven_and_a_lasting_change_is_learnt, 0, 2);
    tcase_add_loop_test(tests, a_larger_job_of_the_same_kind_makes_no_agent_look_slow, 0, 2);
    tcase_add_loop_test(tests, two_sweeps_share_even_the_home_of_one, 0, 2);
    tcase_add_loop_test(tests, sweeps_of_unequal_tasks_share_evenly_too, 0, 3);
    tcase_add_loop_test(tests, a_higher_priority_takes_the_whole_pool, 0, 2);
    tcase_add_loop_test(tests, a_choosy_job_runs_only_where_and_as_it_may, 0, 2);
    tcase_add_loop_test(tests, pinned_thresholds_strand_no_task, 0, 2);
    tcase_add_loop_test(tests, a_lost_request_is_made_again, 0, 2);
}
