#include "sim/balance/lab_ratios.h"
#include "sim/balance/model/random_lab.h"
#include "sim/balance/search/rival_searches.h"
#include "sim/balance/search/search_comparison.h"
#include "tests/sim/scenarios.h"

static study_result result_of(study wanted)
{
    study_run(&wanted, 1);
    return wanted.result;
}

static const struct {
    const char *scenario, *changes;
} pools[] = {
    {"even-0.8", "tasks 600"},
    {"hotspot", "tasks 400"},
    {"slots", "agents 8 tasks 1000"},
    {"slowdown", "tasks 1000"},
};

START_TEST(adaptive_is_ahead_of_sparrow_and_near_the_oracle)
{
    scenario tried = scenario_with(pools[_i].scenario, pools[_i].changes);
    study_result adaptive = result_of(study_of(&tried, "adaptive", NULL, 3));
    double response_s = adaptive.values[METRIC_MEAN_RESPONSE].mean;
    ck_assert_double_lt(response_s, mean_response_s(study_of(&tried, "sparrow", NULL, 3)));
    ck_assert_double_lt(response_s, 1.25 * mean_response_s(study_of(&tried, "oracle", NULL, 3)));
    ck_assert_double_le(adaptive.values[METRIC_MESSAGES].mean, 20);
    ck_assert_double_gt(adaptive.values[METRIC_OTHER_MESSAGES].mean, 0);
}
END_TEST

START_TEST(the_paper_shares_work_unless_no_agent_is_ever_heavy)
{
    scenario tried = scenario_with("hotspot", "agents 8 tasks 100");
    study paper = study_of(&tried, "paper", NULL, 1);
    double shared_s = mean_response_s(paper);
    ck_assert_double_eq(mean_response_s(paper), shared_s);

    paper.tuning.t_up_s = 1e9;
    study_result alone = result_of(paper);
    ck_assert_double_eq(alone.values[METRIC_MESSAGES].mean, 0);
    ck_assert_double_gt(alone.values[METRIC_MEAN_RESPONSE].mean, 10 * shared_s);
}
END_TEST

#define LABS 16

/* The first labs, but with shorter runs. */
START_TEST(adaptive_is_level_with_the_best_rival_in_random_labs)
{
    static const char *const names[] = {"random",  "two-choices", "sparrow", "stealing",
                                        "central", "oracle",      "adaptive"};
    const size_t count = G_N_ELEMENTS(names);
    g_autofree scenario *labs = g_new(scenario, LABS);
    g_autofree study *studies = g_new(study, LABS * count);
    for (uint32_t lab = 0; lab < LABS; lab++) {
        labs[lab] = random_lab(lab + 1);
        labs[lab].tasks = MIN(labs[lab].tasks, 4000);
        labs[lab].mean_size_s = MIN(labs[lab].mean_size_s, 2);
        for (size_t i = 0; i < count; i++)
            studies[lab * count + i] = study_of(&labs[lab], names[i], NULL, 1);
    }
    study_run(studies, LABS * count);
    lab_summary all = lab_summarise(studies, LABS, count);
    ck_assert_msg(!all.behind, "%.3f in %s", all.worst_to_rival, all.worst_lab->name);
    ck_assert_uint_gt(all.near_labs, 0);
    ck_assert_double_lt(all.near_to_oracle, 1.04);
}
END_TEST

START_TEST(the_paper_beats_random_on_many_slots)
{
    scenario tried = scenario_with("slots", "agents 6 slots 8,24,4 tasks 2000");
    ck_assert_double_lt(mean_response_s(study_of(&tried, "paper", NULL, 1)),
                        mean_response_s(study_of(&tried, "random", NULL, 1)));
}
END_TEST

START_TEST(in_overload_urgent_jobs_hardly_wait_and_wide_ones_keep_their_place)
{
    scenario tried = scenario_with("needs", "load 1.5 tasks 4000");
    study_result seen = result_of(study_of(&tried, "adaptive", NULL, 3));
    double wait_s = seen.values[METRIC_WAIT].mean;
    ck_assert_double_lt(seen.values[METRIC_URGENT_WAIT].mean, wait_s / 10);
    ck_assert_double_lt(seen.values[METRIC_WIDE_WAIT].mean, 2 * wait_s);
}
END_TEST

START_TEST(across_sites_the_genetic_choice_beats_a_random_one)
{
    scenario tried = scenario_with("sites", "tasks 4000");
    search_comparison genetic = {.method = SEARCH_GENETIC}, random = {.method = SEARCH_RANDOM};
    study_result chosen =
        result_of(search_comparison_run(&genetic, study_of(&tried, "adaptive", NULL, 1)));
    study_result drawn =
        result_of(search_comparison_run(&random, study_of(&tried, "adaptive", NULL, 1)));
    ck_assert_double_lt(1.15 * chosen.values[METRIC_MEAN_RESPONSE].mean,
                        drawn.values[METRIC_MEAN_RESPONSE].mean);
    ck_assert_double_le(chosen.values[METRIC_MESSAGES].mean, drawn.values[METRIC_MESSAGES].mean);
}
END_TEST

START_TEST(counting_data_halves_the_response)
{
    scenario tried = scenario_with("data", "tasks 3000");
    ck_assert_double_lt(2 * mean_response_s(study_of(&tried, "adaptive", NULL, 1)),
                        mean_response_s(study_of(&tried, "blind", NULL, 1)));
}
END_TEST

static search_comparison audited(search_method method, const char *name)
{
    scenario tried = scenario_with(name, "agents 17 tasks 150");
    search_comparison judged = {.method = method, .exhaustive = true};
    result_of(search_comparison_run(&judged, study_of(&tried, "adaptive", NULL, 1)));
    ck_assert_uint_gt(judged.near.count, 100);
    return judged;
}

START_TEST(the_genetic_choice_is_near_the_exhaustive_one)
{
    const char *name = _i ? "uniform" : "even-0.8";
    ck_assert_double_ge(audited(SEARCH_GENETIC, name).near.mean, 0.95);
    if (!_i)
        ck_assert_double_lt(audited(SEARCH_RANDOM, name).near.mean, 0.8);
}
END_TEST

/* The paper's cost is a sum over the chosen, so the best set is the cheapest few. */
START_TEST(the_searches_agree_where_the_answer_is_plain)
{
    fitness_input ahead = {.kind = POLICY_PAPER, .eligible = 0xF6, .least_bits = 2, .most_bits = 5};
    for (uint32_t bit = 0; bit < 8; bit++)
        ahead.peer_estimates[bit].vql_s = 1 + bit;
    fitness_prepare(&ahead);
    ck_assert_uint_eq(search_greedy(&ahead), 0x06);
    ck_assert_double_eq(search_optimum_s(&ahead), fitness_cost_s(&ahead, 0x06));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, adaptive_is_ahead_of_sparrow_and_near_the_oracle, 0,
                        G_N_ELEMENTS(pools));
    tcase_add_test(tests, the_paper_shares_work_unless_no_agent_is_ever_heavy);
    tcase_add_test(tests, adaptive_is_level_with_the_best_rival_in_random_labs);
    tcase_add_test(tests, the_paper_beats_random_on_many_slots);
    tcase_add_test(tests, in_overload_urgent_jobs_hardly_wait_and_wide_ones_keep_their_place);
    tcase_add_test(tests, across_sites_the_genetic_choice_beats_a_random_one);
    tcase_add_test(tests, counting_data_halves_the_response);
    tcase_add_loop_test(tests, the_genetic_choice_is_near_the_exhaustive_one, 0, 2);
    tcase_add_test(tests, the_searches_agree_where_the_answer_is_plain);
}
