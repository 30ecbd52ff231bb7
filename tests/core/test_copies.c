/* When a keeper stops counting output as lacking, which lets an older keeper be dismissed. */
#include "core/data/copies.h"
#include "core/data/depot.h"
#include "tests/support/suite.h"

#define LOG 7

static const struct {
    pull_verdict verdict;
    bool still_lacking;
} cases[] = {
    {.verdict = PULL_NO_ROOM, .still_lacking = true},
    {.verdict = PULL_BUSY, .still_lacking = true},
    {.verdict = PULL_LOST, .still_lacking = false},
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
    core.depot = depot_new(&core, 0);
    copies *wanted = copies_new(&core);
    Blob blob = BLOB__INIT;
    blob.log = LOG;
    blob.id = blob.job = blob.out_bytes = 1;

    copies_need(wanted, &blob);
    for (int tries = 0; tries < 100; tries++, core.now_us += MINUTE) {
        copies_tick(wanted);
        copies_on_fetched(wanted, blob.id, cases[_i].verdict);
    }
    ck_assert_int_eq(copies_lacking(wanted, LOG), cases[_i].still_lacking);

    copies_destroy(wanted);
    depot_destroy(core.depot);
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
