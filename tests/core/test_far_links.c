/* Tasks that are as short as a few links. */
#include "tests/support/story.h"
#include "tests/support/suite.h"

#define LINK_US (20 * MS)

/* The home has run one such job, so it knows the links and the length of the tasks. */
static story *far_pool(uint64_t seed, uint32_t slots, int64_t task_us)
{
    story *pool = story_new(seed, 4, slots);
    pool->lag_us = LINK_US - MS;
    for (int i = 0; i < 4; i++)
        pool->task_us[i] = task_us;
    story_finish(pool, story_submit(pool, 0, 100 * slots));
    story_pass(pool, 10 * SECOND);
    return pool;
}

static int64_t first_start_us(const story *pool, job_key job, uint32_t agent)
{
    for (guint i = 0; i < pool->starts->len; i++) {
        const story_start *start = &g_array_index(pool->starts, story_start, i);
        if (start->job == job && start->agent == agent)
            return start->at_us;
    }
    return NEVER;
}

/* Both agents wait for the same commit of a grant, so only the links between them count. */
START_TEST(a_peer_that_is_known_to_be_idle_starts_after_one_link)
{
    g_autoptr(story) pool = far_pool((uint64_t)_i, 8, 200 * MS);
    job_key burst = story_submit(pool, 0, 32);
    story_finish(pool, burst);
    ck_assert_int_lt(first_start_us(pool, burst, 1) - first_start_us(pool, burst, 0), 2 * LINK_US);
    ck_assert_uint_eq(story_starts_of(pool, burst), 32);
}
END_TEST

START_TEST(a_peer_that_proves_full_gives_pushed_tasks_back_at_once)
{
    g_autoptr(story) pool = far_pool((uint64_t)_i, 8, 200 * MS);
    pool->task_us[3] = 10 * MINUTE;
    JobSpec own = JOB_SPEC__INIT;
    own.kind = 1;
    own.total = 8;
    own.on = (char *[]){"a3"};
    own.n_on = 1;
    job_key blocker = story_submit_spec(pool, 3, own);
    job_key burst = story_submit(pool, 0, 32);
    STORY_AWAIT(pool, SECOND, story_starts_of(pool, burst) == 32);
    ck_assert_uint_eq(story_starts_of(pool, blocker), 8);
    ck_assert_uint_eq(story_starts_on(pool, burst, 3), 0);
}
END_TEST

static void run_long(const machine *at G_GNUC_UNUSED, sim_attempt *attempt)
{
    attempt->ends_us = attempt->started_us + (attempt->job == 2 ? 10 * MINUTE : 40 * MS);
}

START_TEST(a_task_is_not_pushed_again_and_again_at_full_peers)
{
    g_autoptr(story) pool = far_pool((uint64_t)_i, 8, 40 * MS);
    pool->on_start = run_long;
    JobSpec other = JOB_SPEC__INIT;
    other.kind = 1;
    other.total = 32;
    job_key filler = story_submit_spec(pool, 1, other);
    STORY_AWAIT(pool, 10 * SECOND, story_starts_of(pool, filler) == 32);
    story_submit(pool, 0, 1);
    story_pass(pool, 20 * SECOND);
    const node *home = story_agent(pool, 0)->node;
    uint64_t requests = giver_totals(balancer_giver(node_balancer(home))).requests;
    story_pass(pool, 20 * SECOND);
    ck_assert_uint_le(giver_totals(balancer_giver(node_balancer(home))).requests - requests, 3 * 5);
}
END_TEST

START_TEST(pushed_tasks_leave_reserved_room_alone)
{
    g_autoptr(story) pool = far_pool((uint64_t)_i, 8, 200 * MS);
    Resources needs = RESOURCES__INIT;
    needs.cpus = 8;
    JobSpec wide = JOB_SPEC__INIT;
    wide.total = 1;
    wide.needs = &needs;
    wide.priority = 1;
    job_key urgent = 0;
    for (int burst = 0; burst < 30; burst++) {
        story_submit(pool, 0, 6);
        urgent = burst == 10 ? story_submit_spec(pool, 1, wide) : urgent;
    }
    ck_assert_uint_eq(story_starts_of(pool, urgent), 1);
}
END_TEST

/* Binding late would cost two round trips for each task: one to the home, and one to its keepers.
 */
START_TEST(no_slot_idles_between_the_tasks_of_a_sweep)
{
    int64_t task_us = (int64_t[]){10 * MS, 150 * MS, SECOND}[_i % 3];
    uint32_t slots = _i / 3 ? 8 : 1;
    g_autoptr(story) pool = far_pool((uint64_t)_i, slots, task_us);
    int64_t rounds = 20 * SECOND / task_us, began_us = story_now_us(pool);
    story_finish(pool, story_submit(pool, 0, (uint32_t)rounds * 4 * slots));
    ck_assert_int_lt(story_now_us(pool) - began_us, rounds * task_us + 800 * MS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_peer_that_is_known_to_be_idle_starts_after_one_link, 0, 3);
    tcase_add_loop_test(tests, a_peer_that_proves_full_gives_pushed_tasks_back_at_once, 0, 3);
    tcase_add_loop_test(tests, a_task_is_not_pushed_again_and_again_at_full_peers, 0, 2);
    tcase_add_loop_test(tests, pushed_tasks_leave_reserved_room_alone, 0, 2);
    tcase_add_loop_test(tests, no_slot_idles_between_the_tasks_of_a_sweep, 0, 6);
}
