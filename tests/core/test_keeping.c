#include "tests/support/story.h"
#include "tests/support/suite.h"

#define SEEDS 5

static void lose(story *pool, uint32_t agent)
{
    world_crash(pool->world, story_agent(pool, agent), 0);
}

static uint32_t home_index(const story *pool)
{
    for (uint32_t i = 0;; i++) {
        const node *agent = story_agent(pool, i)->node;
        const GPtrArray *replicas = agent ? logs_all(node_logs(agent)) : NULL;
        if (replicas && replicas->len && ((const replica *)replicas->pdata[0])->home)
            return i;
    }
}

START_TEST(a_job_outlives_two_homes)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 5, 1);
    for (int i = 0; i < 5; i++)
        pool->task_us[i] = 50 * MS;
    job_key sweep = story_submit(pool, 0, 2000);
    story_pass(pool, 400 * MS * _i);
    lose(pool, 0);
    story_pass(pool, 15 * SECOND);
    lose(pool, home_index(pool));
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    ck_assert_uint_lt(story_starts_of(pool, sweep), 2020);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_job_outlives_two_homes, 0, SEEDS);
}
