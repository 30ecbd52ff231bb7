#include "tests/sim/scenarios.h"

/* Many equal agents and no latency. Home and one random peer are two random queues. */
static const struct {
    const char *policy, *changes;
    double response_s;
} theory[] = {
    {"none", "load 0.5 agents 20 tasks 100000", 1 / (1 - 0.5)},
    {"none", "load 0.8 agents 10 tasks 800000", 1 / (1 - 0.8)},
    {"two-choices", "load 0.5 agents 200 tasks 100000", 1.266},
    {"two-choices", "load 0.8 agents 200 tasks 300000", 1.947},
    {"two-choices", "load 0.9 agents 200 tasks 600000", 2.614},
    /* Erlang's C formula for four slots at load 0.5: 1 + (4/23) / 2. */
    {"none", "load 0.5 agents 1 slots 4 tasks 30000", 25.0 / 23},
    {"central", "load 0.5 agents 2 slots 1,3 tasks 30000", 25.0 / 23},
};

START_TEST(the_simulator_agrees_with_queueing_theory)
{
    g_autofree char *changes = g_strconcat("spread 1 links 0 ", theory[_i].changes, NULL);
    scenario tried = scenario_with("uniform", changes);
    double measured_s = mean_response_s(study_of(&tried, theory[_i].policy, &(double){1}, 1));
    ck_assert_double_eq_tol(measured_s, theory[_i].response_s, 0.03 * theory[_i].response_s);
}
END_TEST

static const char *const rivals[] = {"random",   "two-choices", "sparrow",
                                     "stealing", "central",     "oracle"};

/* Mean responses from an independent model, each with the setting to try: a search could only do
 * better, and would take six times as long. */
static const struct {
    double response_s, setting;
} reference[SCENARIO_STANDARD_COUNT][G_N_ELEMENTS(rivals)] = {
    {{2.49, 3}, {2.65, 2}, {2.87, 4}, {3.06, 0.25}, {2.67, 0}, {1.24, 0.3}},
    {{3.82, 4}, {4.12, 2}, {3.15, 4}, {3.66, 0.25}, {2.47, 0}, {1.84, 0.2}},
    {{7.05, 8}, {6.97, 2}, {5.99, 4}, {6.10, 0.25}, {3.80, 0}, {3.15, 0.12}},
    {{4.78, 6}, {5.69, 2}, {2.71, 4}, {5.34, 0.25}, {2.47, 0}, {1.55, 0.2}},
    {{5.94, 8}, {5.11, 2}, {3.75, 4}, {5.50, 0.25}, {3.43, 0}, {2.82, 0.45}},
    {{4.62, 4}, {5.24, 2}, {3.12, 4}, {3.38, 0.25}, {2.52, 0}, {1.60, 0.2}},
    {{1.75, 1}, {1.71, 2}, {1.37, 4}, {1.65, 0.25}, {1.08, 0}, {1.05, 0}},
    {{3.59, 4}, {3.99, 2}, {2.96, 4}, {3.55, 0.25}, {2.33, 0}, {1.49, 0.06}},
};

static bool offers(const sim_policy *policy, double setting)
{
    for (size_t i = 0; i < policy->setting_count; i++)
        if (policy->settings[i] == setting)
            return true;
    return policy->setting_count == 0;
}

START_TEST(no_rival_is_a_straw_man)
{
    scenario tried = scenario_with(scenario_name((size_t)_i), "");
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        const double *setting = &reference[_i][i].setting;
        ck_assert(offers(sim_policy_named(rivals[i], NULL), *setting));
        double ratio = mean_response_s(study_of(&tried, rivals[i], setting, 30000 / tried.tasks)) /
                       reference[_i][i].response_s;
        ck_assert_msg(ratio > 0.8 && ratio <= 1.1,
                      "%s in %s is at %.3f of its reference, from seed 1", rivals[i], tried.name,
                      ratio);
    }
}
END_TEST

static const char *const awkward[] = {
    "agents 1 tasks 50",
    "agents 2 tasks 1",
    "agents 3 tasks 200 arrivals batch links 0",
    "agents 7 tasks 400 slots 1,4,2 burst 30 slowdown 10 load 1.2",
};

static uint32_t running_with(const trial *run, const trial_outcome *one)
{
    uint32_t count = 0;
    for (const trial_outcome *each = run->outcomes; each < run->outcomes + run->work->task_count;
         each++)
        count += each->agent == one->agent && each->start_us <= one->start_us &&
                 each->end_us > one->start_us;
    return count;
}

static bool is_possible(const trial *run, uint32_t task)
{
    const pool *machines = run->work->pool;
    const trial_outcome *one = &run->outcomes[task];
    return running_with(run, one) <= machines->slots[one->agent] &&
           one->end_us == pool_end_us(machines, one->agent, run->work->sizes[task], one->start_us);
}

START_TEST(every_task_runs_in_full_in_a_slot_of_its_own)
{
    scenario tried = scenario_with("even-0.8", awkward[_i]);
    g_autoptr(workload) work = workload_new(&tried, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        const sim_policy *policy = sim_policy_named(rivals[i], NULL);
        g_autofree trial_outcome *outcomes = g_new0(trial_outcome, work->task_count);
        trial run = {.work = work, .outcomes = outcomes};
        run.setting = policy->setting_count ? policy->settings[policy->setting_count / 2] : NAN;
        policy->run(&run);
        for (uint32_t task = 0; task < work->task_count; task++)
            if (!is_possible(&run, task))
                ck_abort_msg("%s, task %u, seed 1", policy->name, task);
    }
}
END_TEST

START_TEST(the_oracle_drops_a_machine_that_slows_down)
{
    scenario tried = scenario_with("slowdown", "speeds 2,1 agents 2 load 0.01 slowdown 100 "
                                               "arrivals steady sizes equal tasks 100");
    ck_assert_double_eq(mean_response_s(study_of(&tried, "oracle", NULL, 1)), (1 + 2) / 2.0);
}
END_TEST

START_TEST(a_study_keeps_the_best_setting)
{
    scenario tried = scenario_with("even-0.8", "tasks 500");
    study searched = study_of(&tried, "random", NULL, 1);
    double least_s = INFINITY;
    for (size_t i = 0; i < searched.policy.setting_count; i++)
        least_s = fmin(
            least_s, mean_response_s(study_of(&tried, "random", &searched.policy.settings[i], 1)));
    ck_assert_double_eq(mean_response_s(searched), least_s);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_simulator_agrees_with_queueing_theory, 0, G_N_ELEMENTS(theory));
    tcase_add_loop_test(tests, no_rival_is_a_straw_man, 0, SCENARIO_STANDARD_COUNT);
    tcase_add_loop_test(tests, every_task_runs_in_full_in_a_slot_of_its_own, 0,
                        G_N_ELEMENTS(awkward));
    tcase_add_test(tests, the_oracle_drops_a_machine_that_slows_down);
    tcase_add_test(tests, a_study_keeps_the_best_setting);
}
