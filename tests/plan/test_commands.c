/* The planning commands as a user runs them, on cases small enough to work out by hand. */
#include "sim/consolidate/centre.h"
#include "sim/plan/grid/grid_json.h"
#include "tests/support/printed.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

static double figure(const char *arguments, const char *key)
{
    g_autoptr(json_t) printed = simulate(arguments);
    return number_in(printed, key);
}

static const char *const by_hand[][2] = {
    {"olb", "[0, 1, 0, 1, 0]"},       {"met", "[0, 0, 0, 0, 0]"},
    {"mct", "[0, 1, 0, 1, 0]"},       {"kpb --kpb-percent 50", "[0, 0, 0, 0, 0]"},
    {"switching", "[0, 1, 0, 0, 1]"}, /* even after two tasks, and uneven again after four */
};

START_TEST(the_on_arrival_methods_follow_their_rules)
{
    shell_ok("printf '10,11\\n9,10\\n3,4\\n5,6\\n1,2\\n' > t.csv");
    assert_contains(shell_ok("shoal-sim plan t.csv --json --method %s", by_hand[_i][0]),
                    by_hand[_i][1]);
}
END_TEST

START_TEST(a_plan_is_reported_saved_and_drawn_with_names_as_text)
{
    shell_ok("printf 'task,<a>,arrival,b\\n=x,4,0,9\\ny,9,3,2\\nprice,2,0,10\\n' > t.csv");
    g_autoptr(json_t) plan = simulate("plan t.csv --output p.csv --svg p.svg");
    ck_assert(number_in(plan, "makespan") == 5 && number_in(plan, "lower_bound") == 5);
    ck_assert(number_in(plan, "flow_time") == 6 && number_in(plan, "cost") == 28);
    ck_assert_str_eq(shell_ok("cat p.csv"), "task,machine,start,finish\n'=x,<a>,0,4\ny,b,3,5\n");
    assert_contains(shell_ok("cat p.svg"), "&lt;a&gt;");
    ck_assert(figure("plan t.csv --method greedy --batch 10", "makespan") == 12);
    ck_assert(figure("plan t.csv --method mct --batch 10", "makespan") == 5);
    assert_contains(shell_ok("shoal-sim plan t.csv --method all --seconds 0.01"), "sufferage");
    assert_contains(shell("shoal-sim plan t.csv --method x").err, "olb, met");
    assert_contains(shell("shoal-sim plan t.csv --seconds nan").err, "--seconds must be");
}
END_TEST

START_TEST(output_goes_through_a_link_and_a_failure_is_reported)
{
    shell_ok("echo 2,1 > t.csv && ln -s real link && shoal-sim plan t.csv --output link");
    assert_contains(shell_ok("test -L link && cat real"), "0,1,0,1");
    assert_contains(shell("shoal-sim plan t.csv --svg no/p.svg").err, "cannot write no/p.svg");
}
END_TEST

/* Two data sets of 100 MB lie on the slow machine a, and take 10 s to reach b or c. */
static void save_grid(const char *cluster, const char *tasks)
{
    shell_ok("tr \"'\" '\"' > g.json <<END\n"
             "{'machines': [{'name': 'a', 'slowness': 8}, {'name': 'b' %s},"
             "  {'name': 'c', 'slowness': 1.5 %s}], 'bandwidth_mb_s': 10, 'split_overhead_s': 1,"
             " 'data': [{'name': 'd', 'mb': 100, 'at': ['a']}, {'name': 'e', 'mb': 100,"
             "  'at': ['a']}], 'tasks': [%s]}\nEND",
             cluster, cluster, tasks);
}

static const struct {
    const char *cluster, *tasks;
    double blind, aware;
} grids[] = {
    /* A short task is better left with its data. */
    {"", "{'data': 'd', 'seconds': 1}", 11, 8},
    /* The second task finds the replica. */
    {"", "{'data': 'd', 'seconds': 4}, {'data': 'd', 'seconds': 4, 'arrival': 20}", 24, 24},
    /* The link to b is busy, so the second task is better off on c. */
    {"", "{'data': 'd', 'seconds': 2}, {'data': 'e', 'seconds': 6}", 26, 19},
    /* Split: 5 s for each half, 150 / 2 + 1 s of work, and 1 s for each half of the result. */
    {", 'cluster': 'x'", "{'data': 'd', 'seconds': 100, 'result_mb': 20}", 112, 88},
    /* A tenth of the data took 2 s and made 1 MB. */
    {"", "{'data': 'd', 'sample': {'mb': 10, 'seconds': 2, 'result_mb': 1}}", 31, 31},
    /* Earlier runs are smoothed, and the result is wanted where it is made. */
    {"", "{'data': 'd', 'seconds': [10, 20], 'result_mb': 50, 'to': 'b'}", 25, 25},
};

START_TEST(a_grid_charges_for_moving_data)
{
    save_grid(grids[_i].cluster, grids[_i].tasks);
    ck_assert_double_eq(figure("plan g.json --method mct", "makespan"), grids[_i].blind);
    ck_assert_double_eq(figure("plan g.json --method data-mct", "makespan"), grids[_i].aware);
}
END_TEST

START_TEST(a_bad_grid_is_refused_with_its_entry)
{
    save_grid("", "{'data': 'f', 'seconds': 1}");
    assert_contains(shell("shoal-sim plan g.json").err, "tasks[0]: nothing has the name f");
    save_grid("", "{'data': 'd', 'seconds': -1}");
    assert_contains(shell("shoal-sim plan g.json").err, "tasks[0]: \"seconds\" must be");
    save_grid(", 'speed': 2", "{'data': 'd', 'seconds': 1}");
    assert_contains(shell("shoal-sim plan g.json").err, "speed");
}
END_TEST

START_TEST(the_experiments_show_their_effects)
{
    g_autoptr(json_t) nodes = simulate("balance-ga --generations 60 --svg b.svg");
    ck_assert_uint_eq(json_array_size(nodes), 6);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_lt(number_in(json_array_get(nodes, i), "last_deviation"),
                            0.8 * number_in(json_array_get(nodes, i), "first_deviation"));
    g_autoptr(json_t) sizes = simulate("data-mct --svg d.svg");
    ck_assert_double_lt(number_in(json_array_get(sizes, 14), "mean_response_s"),
                        number_in(json_array_get(sizes, 4), "mean_response_s") / 2);
    shell_ok("grep -q '100 nodes' b.svg && grep -q unsplit d.svg");
}
END_TEST

/* Two VMs, each of which can use all of a host, which draws from 100 to 200 W. */
#define TWO_HOSTS "--hosts 2 --host-types h.csv --vm-types v.csv"

static void save_hardware(void)
{
    shell_ok("printf 'cores,mips,ram_mb,bw_mbit,w0,w100\\n2,500,8,8,100,200\\n' > h.csv;"
             "printf 'cores,mips,ram_mb,bw_mbit\\n1,1000,1,1\\n' > v.csv");
}

START_TEST(energy_follows_use_and_idle_hosts_are_off)
{
    save_hardware();
    shell_ok("mkdir day; yes 20 | head -288 | tee day/a > day/b");
    ck_assert_double_eq_tol(figure("consolidate day --method fifs " TWO_HOSTS, "energy_kwh"),
                            2 * 0.120 * 24, 1e-9);
    g_autoptr(json_t) packed = simulate("consolidate day --method greedy " TWO_HOSTS);
    ck_assert_double_eq_tol(number_in(packed, "energy_kwh"), 0.140 * 24, 1e-9);
    ck_assert_double_eq_tol(number_in(packed, "spare_capacity"), 0.6, 1e-9);
}
END_TEST

START_TEST(a_surge_is_a_violation_until_a_migration_answers_it)
{
    save_hardware();
    shell_ok("printf '5,5,90,90,90\\n5,5,90,90,90\\n' > t.csv");
    g_autoptr(json_t) run = simulate("consolidate t.csv --method greedy " TWO_HOSTS);
    ck_assert_double_eq_tol(number_in(run, "sla_violation"), 0.2, 1e-9);
    ck_assert_double_eq(number_in(run, "migrations"), 1);
    assert_contains(shell("echo 5,101 | shoal-sim consolidate -").err,
                    "column 2, 101 is above 100");
    assert_contains(shell("shoal-sim consolidate week --vms 40 --hosts 2").err, "raise --hosts");
}
END_TEST

START_TEST(a_sweep_of_k_repeats_and_reports_each_day)
{
    const char *sweep = "consolidate week --vms 6 --hosts 6 --sweep-k --svg k.svg";
    g_autoptr(json_t) first = simulate(sweep);
    g_autoptr(json_t) again = simulate(sweep);
    ck_assert(json_equal(first, again) && json_array_size(first) == 4);
    ck_assert_uint_eq(json_array_size(json_object_get(json_array_get(first, 0), "days")), 7);
    shell_ok("grep -q 'k=0.3' k.svg");
}
END_TEST

START_TEST(no_placement_method_overfills_a_host)
{
    centre_design design = {hardware_default_hosts, hardware_default_vms, 20};
    rng random = {(uint64_t)_i};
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
    tcase_add_checked_fixture(tests, shell_enter, shell_leave);
    tcase_add_loop_test(tests, the_on_arrival_methods_follow_their_rules, 0, G_N_ELEMENTS(by_hand));
    tcase_add_test(tests, a_plan_is_reported_saved_and_drawn_with_names_as_text);
    tcase_add_test(tests, output_goes_through_a_link_and_a_failure_is_reported);
    tcase_add_loop_test(tests, a_grid_charges_for_moving_data, 0, G_N_ELEMENTS(grids));
    tcase_add_test(tests, a_bad_grid_is_refused_with_its_entry);
    tcase_add_test(tests, the_experiments_show_their_effects);
    tcase_add_test(tests, energy_follows_use_and_idle_hosts_are_off);
    tcase_add_test(tests, a_surge_is_a_violation_until_a_migration_answers_it);
    tcase_add_test(tests, a_sweep_of_k_repeats_and_reports_each_day);
    tcase_add_loop_test(tests, no_placement_method_overfills_a_host, 0, 4);
}
