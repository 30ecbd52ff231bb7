/* The methods that place virtual machines on hosts. */
#include "sim/consolidate/data_centre.h"
#include "tests/support/suite.h"

START_TEST(no_placement_method_overfills_a_host)
{
    centre_design design = {
        .host_types = hardware_default_hosts, .vm_types = hardware_default_vms, .hosts = 20};
    rng random = {.state = (uint64_t)_i};
    double use[24] = {0};
    g_autoptr(centre) site = centre_new(&design, &placement_methods[_i], (placement_means){.k = 2},
                                        use, G_N_ELEMENTS(use), NULL);
    centre_tally tally = {0};
    for (int step = 0; step < 30; step++) {
        double memory[20] = {0};
        for (uint32_t vm = 0; vm < G_N_ELEMENTS(use); vm++) {
            use[vm] = step % 10 < 5 ? rng_between(&random, 0.8, 1) : 0;
            memory[centre_host_of(site, vm)] += design.vm_types.types[vm / 6].amounts[1];
            ck_assert_double_le(memory[centre_host_of(site, vm)], 4096);
        }
        centre_step(site, use, &tally);
    }
    ck_assert_double_eq(tally.vm_steps, 30 * 24);
    ck_assert(tally.migrations > 0 || !placement_methods[_i].drains);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_placement_method_overfills_a_host, 0, 4);
}
