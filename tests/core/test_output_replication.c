/* When a keeper stops counting output as lacking, which lets an older keeper be dismissed. */
#include "core/data/input_cache.h"
#include "core/data/output_replication.h"
#include "tests/support/suite.h"

#define LOG 7

static const struct {
    pull_status pull_status;
    bool still_lacking;
} cases[] = {
    {.pull_status = PULL_NO_ROOM, .still_lacking = true},
    {.pull_status = PULL_BUSY, .still_lacking = true},
    {.pull_status = PULL_LOST, .still_lacking = false},
};

START_TEST(output_is_given_up_only_if_its_sources_lack_it)
{
    Role role = ROLE__INIT;
    role.log = LOG;
    role.term = 1;
    Member home = MEMBER__INIT;
    home.id = home.version = 1;
    home.health = HEALTH__ALIVE;
    home.roles = (Role *[]){&role};
    home.n_roles = 1;
    context core = {.id = home.id,
                    .members = members_new(&home),
                    .effects = g_array_new(FALSE, FALSE, sizeof(effect))};
    core.input_cache = input_cache_new(&core, 0);
    output_replication *wanted = output_replication_new(&core);
    OutputBlob blob = OUTPUT_BLOB__INIT;
    blob.log = LOG;
    blob.id = blob.job = blob.out_bytes = 1;

    output_replication_need(wanted, &blob);
    for (int tries = 0; tries < 100; tries++, core.now_us += MINUTE) {
        output_replication_tick(wanted);
        output_replication_on_fetched(wanted, blob.id, cases[_i].pull_status);
    }
    ck_assert_int_eq(output_replication_lacking(wanted, LOG), cases[_i].still_lacking);

    output_replication_destroy(wanted);
    input_cache_destroy(core.input_cache);
    context_forget_effects(&core);
    g_array_unref(core.effects);
    members_destroy(core.members);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, output_is_given_up_only_if_its_sources_lack_it, 0,
                        G_N_ELEMENTS(cases));
}
