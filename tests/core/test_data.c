/* Stories of jobs whose inputs travel. */
#include "core/keeping/job_table/cost_fit.h"
#include "tests/support/story.h"
#include "tests/support/suite.h"

#define LARGE_BYTES (100 * MIB)

static const content_id none = {0};

static JobSpec spec_of(uint32_t tasks)
{
    JobSpec spec = JOB_SPEC__INIT;
    spec.total = tasks;
    return spec;
}

static uint64_t bytes_moved(const story *pool)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < world_size(pool->world); i++)
        bytes += story_agent(pool, i)->received_bytes;
    return bytes;
}

static story_start start_at(const story *pool, guint position)
{
    return g_array_index(pool->starts, story_start, position);
}

START_TEST(a_common_input_fans_out_once_to_each_agent_and_not_at_all_for_the_next_job)
{
    g_autoptr(story) pool = story_new(1, 32, 1);
    content_id common = world_content(1, LARGE_BYTES);
    job_key job = story_add_inputs(pool, 0, spec_of(2000), common, NULL);
    int64_t began_us = story_now_us(pool);
    STORY_AWAIT(pool, MINUTE, bytes_moved(pool) == 31 * LARGE_BYTES);
    /* A link takes a second for it, so the three keepers alone would need ten. */
    ck_assert_int_lt(story_now_us(pool) - began_us, 8 * SECOND);
    ck_assert_uint_le(story_agent(pool, 0)->sent_bytes, 7 * LARGE_BYTES);
    ck_assert(job_has_succeeded(story_finish(pool, job)));
    story_finish(pool, story_add_inputs(pool, 0, spec_of(200), common, NULL));
    ck_assert_uint_eq(bytes_moved(pool), 31 * LARGE_BYTES);
}
END_TEST

START_TEST(an_agent_gets_the_tasks_whose_inputs_it_holds)
{
    content_id own[48];
    for (uint32_t i = 0; i < G_N_ELEMENTS(own); i++)
        own[i] = world_content(i, 20 * MIB);
    uint64_t moved_again[2];
    for (int blind = 0; blind < 2; blind++) {
        policy rules = POLICY_DEFAULT;
        rules.blind = blind;
        g_autoptr(story) pool = story_new_with_policy(2, 12, 1, rules);
        story_finish(pool, story_add_inputs(pool, 0, spec_of(48), none, own));
        uint64_t before = bytes_moved(pool);
        content_id reversed[48];
        for (uint32_t i = 0; i < 48; i++)
            reversed[i] = own[47 - i];
        story_finish(pool, story_add_inputs(pool, 0, spec_of(48), none, reversed));
        moved_again[blind] = bytes_moved(pool) - before;
    }
    ck_assert_uint_lt(2 * moved_again[false], moved_again[true]);
}
END_TEST

START_TEST(a_short_job_stays_with_its_data)
{
    g_autoptr(story) pool = story_new(3, 8, 1);
    job_key job = story_add_inputs(pool, 0, spec_of(6), world_content(1, 20 * LARGE_BYTES), NULL);
    story_finish(pool, job);
    ck_assert_uint_le(bytes_moved(pool), 2 * 20 * LARGE_BYTES); /* the keepers' copies */
}
END_TEST

START_TEST(the_largest_inputs_start_first)
{
    g_autoptr(story) pool = story_new(4, 1, 1);
    content_id own[] = {world_content(1, KIB), world_content(2, 9 * MIB), world_content(3, KIB),
                        world_content(4, MIB)};
    story_finish(pool, story_add_inputs(pool, 0, spec_of(4), none, own));
    const uint32_t expected[] = {2, 4, 1, 3};
    for (guint i = 0; i < 4; i++)
        ck_assert_uint_eq(start_at(pool, i).task, expected[i]);
}
END_TEST

static void make_the_third_long(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us += attempt->job == 1 && attempt->task == 3 ? 9 * SECOND : 0;
}

START_TEST(a_cost_is_remembered_by_content_across_a_restart)
{
    g_autoptr(story) pool = story_new(5, 1, 1);
    pool->on_start = make_the_third_long;
    content_id own[] = {world_content(1, KIB), world_content(2, KIB), world_content(3, KIB)};
    story_finish(pool, story_add_inputs(pool, 0, spec_of(3), none, own));
    ck_assert_uint_eq(start_at(pool, 0).task, 1);
    story_finish(pool, story_submit(pool, 0, 1));
    story_crash(pool, 0);
    story_boot(pool, 0);
    story_finish(
        pool, story_add_inputs(pool, 0, spec_of(3), none, (content_id[]){own[0], own[2], own[1]}));
    ck_assert_uint_eq(start_at(pool, 4).task, 2);
}
END_TEST

START_TEST(the_job_finishes_when_its_submitter_is_lost_as_submit_returns)
{
    g_autoptr(story) pool = story_new(6 + (uint64_t)_i, 6, 1);
    content_id own[30];
    for (uint32_t i = 0; i < G_N_ELEMENTS(own); i++)
        own[i] = world_content(i + 2, 8 * MIB);
    job_key job = story_add_inputs(pool, 0, spec_of(30), world_content(1, LARGE_BYTES), own);
    story_crash(pool, 0);
    ck_assert(job_has_succeeded(story_finish(pool, job)));
}
END_TEST

START_TEST(a_keeper_that_is_recruited_later_gets_the_inputs_too)
{
    g_autoptr(story) pool = story_new(7, 3, 1);
    world_set_checkpoint_entries(pool->world, 2);
    content_id common = world_content(1, LARGE_BYTES);
    job_key job = story_add_inputs(pool, 0, spec_of(300), common, NULL);
    story_job_command(pool, job, ACTION__PAUSE);
    for (uint32_t lost = 0; lost < 3; lost++) {
        story_crash(pool, lost);
        machine *added = story_add(pool, 1, 10 + lost);
        world_step(pool->world, added,
                   &(event){.kind = EVENT_MEET, .address = lost == 0 ? "a1" : "a3"});
        story_pass(pool, 20 * SECOND);
        ck_assert(machine_holds(added, common));
    }
    story_job_command(pool, job, ACTION__RESUME);
    ck_assert(job_has_succeeded(story_finish(pool, job)));
}
END_TEST

START_TEST(the_cache_keeps_the_latest_within_its_bound_and_all_that_a_job_needs)
{
    g_autoptr(story) pool = story_new(8, 1, 1);
    content_id own[12];
    for (uint32_t i = 0; i < G_N_ELEMENTS(own); i++)
        own[i] = world_content(i, STORY_CACHE_BYTES / 4);
    job_key job = story_add_inputs(pool, 0, spec_of(12), none, own);
    story_pass(pool, 5 * SECOND);
    ck_assert_uint_eq(g_hash_table_size(story_agent(pool, 0)->content_ids), 12);
    story_finish(pool, job);
    story_pass(pool, SECOND);
    ck_assert_uint_eq(g_hash_table_size(story_agent(pool, 0)->content_ids), 4);
    ck_assert(machine_holds(story_agent(pool, 0), own[11]));
}
END_TEST

START_TEST(a_task_that_waits_for_its_input_is_cancelled_at_once)
{
    g_autoptr(story) pool = story_new(9, 4, 1);
    JobSpec spec = spec_of(1);
    job_key first = story_submit(pool, 0, 1);
    uint32_t outsider = 0;
    while (member_role(members_self(node_members(story_agent(pool, outsider)->node)),
                       story_log(pool, first)->log))
        outsider++;
    spec.on = &story_agent(pool, outsider)->identity->name;
    spec.n_on = 1;
    job_key job = story_add_inputs(pool, 0, spec, world_content(1, 10 * LARGE_BYTES), NULL);
    STORY_AWAIT(pool, SECOND, story_job(pool, job)->out);
    story_pass(pool, SECOND);
    story_job_command(pool, job, ACTION__CANCEL);
    STORY_AWAIT(pool, 100 * MS, job_is_over(story_job(pool, job)));
    story_pass(pool, MINUTE);
    ck_assert_uint_eq(story_starts_of(pool, job), 0);
}
END_TEST

static void take_a_second_a_mebibyte(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us += attempt->task * SECOND;
}

START_TEST(a_sample_runs_alone_and_its_line_fits_the_rest)
{
    g_autoptr(story) pool = story_new(10, 1, 2);
    pool->on_start = take_a_second_a_mebibyte;
    content_id own[20];
    for (uint32_t i = 0; i < G_N_ELEMENTS(own); i++)
        own[i] = world_content(i, (i + 1) * MIB);
    JobSpec spec = spec_of(20);
    spec.sample = (uint32_t[]){1, 1, 0, 0, 10, 1, 0, 0, 20, 1, 0, 0};
    spec.n_sample = 12;
    job_key key = story_add_inputs(pool, 0, spec, none, own);
    story_pass(pool, 5 * MINUTE);
    const JobState *state = &story_job(pool, key)->state;
    ck_assert_uint_eq(story_starts_of(pool, key), 3);
    ck_assert_double_eq_tol(fit_predict(state, state->fit->cost, 2, 12 * MIB), 2 + 12, 0.1);
    story_job_command(pool, key, ACTION__RESUME);
    ck_assert(job_has_succeeded(story_finish(pool, key)));
    ck_assert_uint_eq(story_starts_of(pool, key), 20);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests,
                   a_common_input_fans_out_once_to_each_agent_and_not_at_all_for_the_next_job);
    tcase_add_test(tests, an_agent_gets_the_tasks_whose_inputs_it_holds);
    tcase_add_test(tests, a_short_job_stays_with_its_data);
    tcase_add_test(tests, the_largest_inputs_start_first);
    tcase_add_test(tests, a_cost_is_remembered_by_content_across_a_restart);
    tcase_add_loop_test(tests, the_job_finishes_when_its_submitter_is_lost_as_submit_returns, 0, 5);
    tcase_add_test(tests, a_keeper_that_is_recruited_later_gets_the_inputs_too);
    tcase_add_test(tests, the_cache_keeps_the_latest_within_its_bound_and_all_that_a_job_needs);
    tcase_add_test(tests, a_task_that_waits_for_its_input_is_cancelled_at_once);
    tcase_add_test(tests, a_sample_runs_alone_and_its_line_fits_the_rest);
}
