/* Jobs that need different cores, memory and GPUs, and have different priorities. */
#include "tests/support/story.h"
#include "tests/support/suite.h"

#define SLOTS 8
#define GPUS 2
#define MEMORY_BYTES (8 * GIB)

static const struct {
    uint32_t cpus, gpus;
    uint64_t mem_bytes;
} narrow[] = {{.cpus = 1}, {.gpus = 1}, {.mem_bytes = 2 * GIB}},
  whole[] = {{.cpus = SLOTS}, {.gpus = GPUS}, {.mem_bytes = MEMORY_BYTES}};

#define NEEDS(of)                                           \
    ((Resources){.base = ((Resources)RESOURCES__INIT).base, \
                 .cpus = (of).cpus,                         \
                 .gpus = (of).gpus,                         \
                 .mem_bytes = (of).mem_bytes})

/* Tasks take from half a second to one and a half, so that no two end together. */
static void stagger(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us =
        attempt->started_us + 500 * MS + (int64_t)(rng_mix(attempt->serial) % SECOND);
}

static story *equipped_pool(uint64_t seed)
{
    story *pool = story_new(seed, 2, SLOTS);
    for (uint32_t i = 0; i < 2; i++) {
        story_crash(pool, i);
        story_agent(pool, i)->identity->capacity->gpus = GPUS;
        story_agent(pool, i)->identity->capacity->mem_bytes = MEMORY_BYTES;
        story_boot(pool, i);
    }
    story_pass(pool, 3 * SECOND);
    pool->on_start = stagger;
    return pool;
}

static job_key submit(story *pool, uint32_t home, uint32_t tasks, Resources needs, int priority)
{
    JobSpec spec = JOB_SPEC__INIT;
    spec.total = tasks;
    spec.needs = &needs;
    spec.priority = priority;
    return story_submit_spec(pool, home, spec);
}

/* By each resource, from either home, and with a higher priority or without. */
START_TEST(a_wide_task_starts_once_the_running_ones_have_ended)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    submit(pool, 0, 1000, NEEDS(narrow[_i % 3]), 0);
    story_pass(pool, 5 * SECOND);
    job_key wide = submit(pool, (uint32_t)_i / 3 % 2, 1, NEEDS(whole[_i % 3]), _i / 6 ? 100 : 0);
    STORY_AWAIT(pool, 2 * SECOND, story_starts_of(pool, wide));
}
END_TEST

START_TEST(a_wide_job_of_higher_priority_has_the_pool_until_it_is_done)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    job_key low = submit(pool, 0, 1000, NEEDS(narrow[_i % 3]), 0);
    story_pass(pool, 5 * SECOND);
    Resources half = NEEDS(whole[_i % 3]);
    half.cpus /= 2;
    half.mem_bytes /= 2;
    job_key high = submit(pool, (uint32_t)_i / 3, 40, half, 1);
    story_pass(pool, 100 * MS);
    uint32_t started = story_starts_of(pool, low);
    STORY_AWAIT(pool, MINUTE, story_starts_of(pool, high) >= 38);
    ck_assert_uint_eq(story_starts_of(pool, low), started);
}
END_TEST

START_TEST(tasks_that_wait_for_a_gpu_leave_the_other_slots_to_others)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    job_key graphic = submit(pool, 0, 1000, NEEDS(whole[1]), 1);
    job_key plain = submit(pool, (uint32_t)_i, 10000, NEEDS(narrow[0]), 0);
    story_pass(pool, MINUTE);
    ck_assert_uint_gt(story_starts_of(pool, graphic), 2 * 55);
    ck_assert_uint_gt(story_starts_of(pool, plain), 2 * (SLOTS - 1) * 55);
}
END_TEST

START_TEST(a_low_priority_gains_nothing_by_sharing_a_home_with_a_high_one)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    job_key middle = submit(pool, 1, 10000, NEEDS(narrow[0]), 1);
    submit(pool, 0, 1000, NEEDS(narrow[1]), 2);
    job_key low = submit(pool, 0, 10000, NEEDS(narrow[0]), 0);
    story_pass(pool, 30 * SECOND);
    ck_assert_uint_eq(story_starts_of(pool, low), 0);
    ck_assert_uint_gt(story_starts_of(pool, middle), 2 * (SLOTS - GPUS) * 25);
}
END_TEST

START_TEST(room_is_saved_no_longer_than_the_wide_task_waits)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    pool->on_start = NULL;
    pool->task_us[0] = pool->task_us[1] = 10 * MINUTE;
    submit(pool, 0, 2 * SLOTS - 2, NEEDS(narrow[0]), 0);
    story_pass(pool, SECOND);
    JobSpec everywhere = JOB_SPEC__INIT;
    Resources needs = NEEDS(whole[0]);
    everywhere.total = 1;
    everywhere.needs = &needs;
    everywhere.priority = 1;
    job_key wide = story_submit_spec(pool, 1, everywhere);
    story_pass(pool, SECOND);
    job_key later = submit(pool, (uint32_t)_i, 2, NEEDS(narrow[0]), 0);
    story_pass(pool, 5 * SECOND);
    ck_assert_uint_eq(story_starts_of(pool, later), 0);
    story_job_command(pool, wide, ACTION__CANCEL);
    STORY_AWAIT(pool, 3 * SECOND, story_starts_of(pool, later) == 2);
}
END_TEST

/* Its home still has tasks that wait, so it withdraws nothing, and they rank last. */
START_TEST(a_cancelled_wide_task_frees_its_room_for_a_third_job)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    pool->on_start = NULL;
    pool->task_us[0] = pool->task_us[1] = 10 * MINUTE;
    submit(pool, 0, 2 * SLOTS - 2, NEEDS(narrow[0]), 0);
    story_pass(pool, SECOND);
    job_key wide = submit(pool, 0, 1, NEEDS(whole[0]), 2);
    story_pass(pool, SECOND);
    submit(pool, 0, 10, NEEDS(narrow[0]), 0);
    job_key middle = submit(pool, 1, 10, NEEDS(narrow[0]), 1);
    story_pass(pool, 5 * SECOND);
    ck_assert_uint_eq(story_starts_of(pool, middle), 0);
    story_job_command(pool, wide, ACTION__CANCEL);
    STORY_AWAIT(pool, 3 * SECOND, story_starts_of(pool, middle) == 2);
}
END_TEST

START_TEST(an_urgent_task_that_cannot_go_ahead_gets_past_a_sweep_of_short_ones)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 2, 2);
    pool->task_us[0] = pool->task_us[1] = 10 * MS;
    story_submit(pool, 0, 1000000);
    story_pass(pool, SECOND);
    JobSpec once = JOB_SPEC__INIT;
    once.total = 1;
    once.once = true;
    once.priority = 1;
    job_key urgent = story_submit_spec(pool, (uint32_t)_i % 2, once);
    STORY_AWAIT(pool, SECOND, story_starts_of(pool, urgent));
}
END_TEST

START_TEST(a_job_at_its_limit_lends_its_priority_to_no_other)
{
    g_autoptr(story) pool = equipped_pool((uint64_t)_i);
    JobSpec limited = JOB_SPEC__INIT;
    limited.total = 1000;
    limited.per_agent = 1;
    limited.priority = 100;
    job_key limited_jobs[] = {story_submit_spec(pool, 0, limited),
                              story_submit_spec(pool, 1, limited)};
    submit(pool, (uint32_t)_i, 10000, NEEDS(narrow[0]), 50);
    story_pass(pool, SECOND);
    job_key low = submit(pool, 1 - (uint32_t)_i, 10000, NEEDS(narrow[0]), 0);
    story_pass(pool, 30 * SECOND);
    ck_assert_uint_eq(story_starts_of(pool, low), 0);
    for (int i = 0; i < 2; i++)
        ck_assert_uint_gt(story_starts_of(pool, limited_jobs[i]), 2 * 25);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_wide_task_starts_once_the_running_ones_have_ended, 0, 12);
    tcase_add_loop_test(tests, a_wide_job_of_higher_priority_has_the_pool_until_it_is_done, 0, 6);
    tcase_add_loop_test(tests, tasks_that_wait_for_a_gpu_leave_the_other_slots_to_others, 0, 2);
    tcase_add_loop_test(tests, a_low_priority_gains_nothing_by_sharing_a_home_with_a_high_one, 0,
                        2);
    tcase_add_loop_test(tests, a_cancelled_wide_task_frees_its_room_for_a_third_job, 0, 2);
    tcase_add_loop_test(tests, an_urgent_task_that_cannot_go_ahead_gets_past_a_sweep_of_short_ones,
                        0, 4);
    tcase_add_loop_test(tests, a_job_at_its_limit_lends_its_priority_to_no_other, 0, 2);
    tcase_add_loop_test(tests, room_is_saved_no_longer_than_the_wide_task_waits, 0, 2);
}
