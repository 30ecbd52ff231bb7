#include "tests/support/story.h"
#include "tests/support/suite.h"

static uint32_t count_in(const machine *at, Health health)
{
    const members *known = node_members(at->node);
    uint32_t count = 0;
    for (uint32_t i = 0; i < members_count(known); i++)
        count += members_at(known, i)->info->health == health;
    return count;
}

/* Of the agents that are up and within reach. */
static bool all_see(const story *pool, uint32_t alive, uint32_t dead)
{
    FOR_EACH_RUNNING (each, pool->world)
        if (!pool->cut_off[each->index] &&
            (count_in(each, HEALTH__ALIVE) != alive || count_in(each, HEALTH__DEAD) != dead))
            return false;
    return true;
}

START_TEST(a_hundred_agents_all_know_all_within_a_second)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 1, 1);
    for (uint32_t i = 1; i < 100; i++)
        story_add(pool, 1, i);
    story_pass(pool, SECOND);
    ck_assert(all_see(pool, 100, 0));
}
END_TEST

static double idle_messages_per_agent_s(uint32_t agents)
{
    g_autoptr(story) pool = story_new(1, agents, 1);
    story_finish(pool, story_submit(pool, 0, 1));
    story_pass(pool, 5 * SECOND);
    uint64_t before = pool->messages;
    story_pass(pool, 20 * SECOND);
    return (double)(pool->messages - before) / agents / 20;
}

START_TEST(an_idle_agents_messages_do_not_grow_with_the_pool)
{
    double of_25 = idle_messages_per_agent_s(25);
    ck_assert_double_lt(of_25, 4);
    ck_assert_double_lt(idle_messages_per_agent_s(100), 1.1 * of_25);
}
END_TEST

START_TEST(a_crash_is_known_to_all_within_7_s)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 12, 1);
    story_crash(pool, (uint32_t)_i);
    STORY_AWAIT(pool, 7 * SECOND, all_see(pool, 11, 1));
    story_boot(pool, (uint32_t)_i);
    STORY_AWAIT(pool, 3 * SECOND, all_see(pool, 12, 0));
}
END_TEST

START_TEST(a_short_stall_brings_no_verdict)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 6, 1);
    world_pause(pool->world, story_agent(pool, 2), true);
    story_pass(pool, 3 * SECOND);
    world_pause(pool->world, story_agent(pool, 2), false);
    for (int turn = 0; turn < 500; turn++) {
        story_pass(pool, 10 * MS);
        ck_assert_uint_eq(count_in(story_agent(pool, 0), HEALTH__DEAD), 0);
    }
    ck_assert(all_see(pool, 6, 0));
}
END_TEST

START_TEST(a_farewell_is_known_at_once)
{
    g_autoptr(story) pool = story_new(1, 12, 1);
    world_step(pool->world, story_agent(pool, 5), &(event){.kind = EVENT_STOP});
    story_crash(pool, 5);
    STORY_AWAIT(pool, 100 * MS, all_see(pool, 11, 1));
}
END_TEST

START_TEST(a_wiped_agent_is_a_new_one)
{
    g_autoptr(story) pool = story_new(1, 4, 1);
    story_crash(pool, 0);
    world_wipe(pool->world, story_agent(pool, 0));
    story_boot(pool, 0);
    STORY_AWAIT(pool, 10 * SECOND, all_see(pool, 4, 1));
}
END_TEST

/* The seed is gone too, so they have only each other's addresses. */
START_TEST(a_long_partition_heals)
{
    g_autoptr(story) pool = story_new((uint64_t)_i, 8, 1);
    story_crash(pool, 0);
    pool->cut_off[5] = pool->cut_off[6] = pool->cut_off[7] = true;
    story_pass(pool, 5 * MINUTE);
    ck_assert(all_see(pool, 4, 4));
    memset(pool->cut_off, 0, sizeof pool->cut_off);
    STORY_AWAIT(pool, 10 * SECOND, all_see(pool, 7, 1));
}
END_TEST

START_TEST(a_guest_neither_runs_nor_keeps)
{
    g_autoptr(story) pool = story_new(1, 2, 1);
    const machine *guest = story_add(pool, 0, 2);
    story_pass(pool, SECOND);
    job_key sweep = story_submit(pool, 0, 10);
    ck_assert(job_has_succeeded(story_finish(pool, sweep)));
    ck_assert_uint_eq(logs_all(node_logs(guest->node))->len, 0);
    const member *home = members_home_of(node_members(guest->node), story_log(pool, sweep)->log);
    ck_assert(home && home->id == story_agent(pool, 0)->identity->id);
}
END_TEST

START_TEST(a_message_of_another_protocol_version_is_refused)
{
    g_autoptr(story) pool = story_new(1, 1, 1);
    Message hello = MESSAGE__INIT;
    hello.protocol = (uint32_t)_i;
    hello.from = 7;
    wire_set_body(&hello, &(Gossip)GOSSIP__INIT);
    g_autoptr(GBytes) bytes = wire_pack(&hello);
    world_deliver(pool->world, story_agent(pool, 0), bytes, 0);
    story_pass(pool, MS);
    ck_assert(!members_find(node_members(story_agent(pool, 0)->node), 7) ==
              (_i != PROTOCOL_VERSION));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_message_of_another_protocol_version_is_refused,
                        PROTOCOL_VERSION - 1, PROTOCOL_VERSION + 2);
    tcase_add_loop_test(tests, a_hundred_agents_all_know_all_within_a_second, 0, 2);
    tcase_add_test(tests, an_idle_agents_messages_do_not_grow_with_the_pool);
    tcase_add_loop_test(tests, a_crash_is_known_to_all_within_7_s, 0, 5);
    tcase_add_loop_test(tests, a_short_stall_brings_no_verdict, 0, 5);
    tcase_add_test(tests, a_farewell_is_known_at_once);
    tcase_add_test(tests, a_wiped_agent_is_a_new_one);
    tcase_add_loop_test(tests, a_long_partition_heals, 0, 3);
    tcase_add_test(tests, a_guest_neither_runs_nor_keeps);
}
