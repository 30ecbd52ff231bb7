/* What becomes of attempts when their agent, or its link, fails. */
#include "core/keeping/job_table/record_rules.h"
#include "tests/support/story.h"
#include "tests/support/suite.h"

#define SEEDS 10

static void takes_a_minute(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us = attempt->started_us + MINUTE;
}

/* Of a job with a task on each of three agents of four, returns one that is not its home. */
static uint32_t occupy(story *pool, JobSpec spec, job_key *job)
{
    pool->on_start = takes_a_minute;
    spec.total = 3;
    *job = story_submit_spec(pool, 0, spec);
    STORY_AWAIT(pool, SECOND, pool->starts->len == 3);
    return story_starts_on(pool, *job, 1) ? 1 : 2;
}

START_TEST(a_young_task_of_a_killed_or_frozen_agent_starts_elsewhere_within_6_s)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 1);
    job_key three = 0;
    uint32_t victim = occupy(pool, (JobSpec)JOB_SPEC__INIT, &three);
    victim = _i % 4 < 2 ? victim : 0;
    story_pass(pool, 330 * MS * _i);
    if (_i % 2)
        story_crash(pool, victim);
    else
        world_pause(pool->world, story_agent(pool, victim), true);
    STORY_AWAIT(pool, 6 * SECOND, pool->starts->len == 4);
    ck_assert(job_has_succeeded(story_finish(pool, three)));
    ck_assert_uint_eq(pool->starts->len, 4);
}
END_TEST

START_TEST(with_once_a_task_that_may_have_run_is_lost)
{
    g_autoptr(story) pool = story_new(1, 4, 1);
    JobSpec spec = JOB_SPEC__INIT;
    spec.once = true;
    job_key three = 0;
    story_crash(pool, occupy(pool, spec, &three));
    const job *over = story_finish(pool, three);
    ck_assert(over->state.succeeded == 2 && over->state.failed == 1);
    ck_assert_uint_eq(pool->starts->len, 3);
}
END_TEST

START_TEST(an_agent_frozen_past_its_leases_rejoins)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 3, 2);
    uint32_t frozen = (uint32_t)_i % 3;
    for (int i = 0; i < 3; i++)
        pool->task_us[i] = 7 * SECOND;
    job_key sweep = story_submit(pool, 0, 60);
    story_pass(pool, SECOND);
    world_pause(pool->world, story_agent(pool, frozen), true);
    story_pass(pool, 20 * SECOND);
    world_pause(pool->world, story_agent(pool, frozen), false);
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    ck_assert_uint_eq(story_starts_of(pool, sweep), 62);
    ck_assert_uint_gt(story_starts_on(pool, sweep, frozen), 10);
}
END_TEST

static void takes_70_minutes(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us = attempt->started_us + 70 * MINUTE;
}

/* Of one agent, and of the switch. */
START_TEST(an_hour_old_attempt_survives_a_60_s_outage)
{
    g_autoptr(story) pool = story_new(1, 3, 1);
    pool->on_start = takes_70_minutes;
    job_key night = story_submit(pool, 0, 3);
    story_pass(pool, 60 * MINUTE);
    for (int i = 0; i < 3; i++)
        pool->cut_off[i] = _i || i == 2;
    story_pass(pool, MINUTE);
    memset(pool->cut_off, 0, sizeof pool->cut_off);
    ck_assert(job_has_succeeded(story_finish(pool, night)));
    ck_assert_uint_eq(pool->starts->len, 3);
}
END_TEST

static uint32_t held_by(const story *pool, uint32_t agent)
{
    return runner_measure(node_runner(story_agent(pool, agent)->node)).held;
}

START_TEST(only_the_running_task_is_charged_an_attempt)
{
    g_autoptr(story) pool = story_new(1, 3, 1);
    for (int i = 0; i < 3; i++)
        pool->task_us[i] = MS;
    job_key sweep = story_submit(pool, 0, 3000);
    STORY_AWAIT(pool, SECOND, held_by(pool, 1) >= 110);
    story_pass(pool, 2 * MS);
    pool->task_us[1] = MINUTE;
    story_pass(pool, 150 * MS);
    ck_assert_uint_ge(held_by(pool, 1), 100);
    story_crash(pool, 1);
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    uint32_t charged = 0;
    for (uint32_t task = 1; task <= 3000; task++) {
        wire_auto Result *result = story_result(pool, 0, sweep, task);
        charged += result->attempt - 1;
    }
    ck_assert_uint_eq(charged, 1);
}
END_TEST

static bool killer_runs_on(const story *pool, uint32_t agent)
{
    return story_agent(pool, agent)->attempts[0].serial &&
           story_agent(pool, agent)->attempts[0].task == 3;
}

START_TEST(a_task_that_kills_its_agent_does_not_work_through_the_pool)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 5, 1);
    job_key sweep = story_submit(pool, 0, 60);
    uint32_t killed = 0;
    for (int turn = 0; turn < 1200; turn++) {
        story_pass(pool, 100 * MS);
        for (uint32_t i = 0; i < 5; i++) {
            if (killer_runs_on(pool, i)) {
                story_crash(pool, i);
                killed++;
            }
        }
    }
    const job *over = story_finish(pool, sweep);
    ck_assert(over->state.succeeded == 59 && over->state.failed == 1);
    ck_assert_uint_eq(killed, MAX_STRIKES);
    wire_auto Result *pull_status = story_result(pool, story_home(pool, sweep), sweep, 3);
    ck_assert_int_eq(pull_status->outcome, OUTCOME__LOST);
}
END_TEST

START_TEST(late_and_doubled_replies_run_each_task_once)
{
    static const int64_t echoes_us[] = {1, 30 * MS, 900 * MS, 3 * SECOND, 6 * SECOND};
    g_autoptr(story) pool = story_new((uint64_t)_i, 4, 2);
    pool->echo_us = echoes_us[_i / 2];
    pool->lag_us = _i % 2 * 150 * MS;
    for (int i = 0; i < 4; i++)
        pool->task_us[i] = 40 * MS;
    job_key sweep = story_submit(pool, 0, 300);
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    story_pass(pool, 10 * SECOND);
    ck_assert_uint_eq(story_starts_of(pool, sweep), 300);
}
END_TEST

START_TEST(clocks_that_differ_and_drift_cost_nothing)
{
    g_autoptr(story) pool = story_new(1, 3, 1);
    for (uint32_t i = 1; i < 3; i++) {
        story_crash(pool, i);
        story_agent(pool, i)->clock_offset_us += 2 * MINUTE * i;
        story_agent(pool, i)->clock_rate = i == 1 ? 0.991 : 1.009;
        story_boot(pool, i);
    }
    story_pass(pool, 2 * SECOND);
    pool->on_start = takes_a_minute;
    job_key sweep = story_submit(pool, 0, 6);
    STORY_AWAIT(pool, 121 * SECOND, job_has_succeeded(story_job(pool, sweep)));
    ck_assert_uint_eq(pool->starts->len, 6);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_young_task_of_a_killed_or_frozen_agent_starts_elsewhere_within_6_s,
                        0, SEEDS);
    tcase_add_test(tests, with_once_a_task_that_may_have_run_is_lost);
    tcase_add_loop_test(tests, an_agent_frozen_past_its_leases_rejoins, 0, 3);
    tcase_add_loop_test(tests, an_hour_old_attempt_survives_a_60_s_outage, 0, 2);
    tcase_add_test(tests, only_the_running_task_is_charged_an_attempt);
    tcase_add_loop_test(tests, a_task_that_kills_its_agent_does_not_work_through_the_pool, 0,
                        SEEDS);
    tcase_add_loop_test(tests, late_and_doubled_replies_run_each_task_once, 0, 10);
    tcase_add_test(tests, clocks_that_differ_and_drift_cost_nothing);
}
