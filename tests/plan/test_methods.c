/* Properties of every planning method, on random problems. A loop's index is its seed. */
#include "sim/plan/evaluate_schedule.h"
#include "sim/plan/linear_relaxation.h"
#include "tests/support/suite.h"

#include <math.h>

#define assert_close(a, b) ck_assert_double_eq_tol(a, b, 1e-9 * (1 + fabs(b)))

/* By seed: real times, small whole ones with many ties and zeros, or times of wildly mixed scale.
 */
static problem *random_problem(int seed, uint32_t most_tasks, uint32_t most_machines)
{
    rng random = {.state = (uint64_t)seed};
    uint32_t tasks = 1 + rng_below(&random, most_tasks);
    problem *batch = problem_new(tasks, 1 + rng_below(&random, most_machines));
    for (uint32_t i = 0; i < tasks * batch->machines; i++)
        batch->times[i] = seed % 3 == 0   ? rng_between(&random, 1, 100)
                          : seed % 3 == 1 ? rng_below(&random, 9)
                                          : exp(rng_between(&random, -12, 12));
    return batch;
}

static void add_arrivals_and_prices(problem *batch, int seed)
{
    rng random = {.state = (uint64_t)-seed};
    batch->prices = g_new(double, batch->machines);
    for (uint32_t machine = 0; machine < batch->machines; machine++)
        batch->prices[machine] = rng_unit(&random);
    for (uint32_t task = 0; seed % 2 && task < batch->tasks; task++)
        batch->arrivals[task] = rng_below(&random, 60);
}

static schedule *plan(const problem *batch, const char *name, double evaluations, double interval)
{
    method_means means = {
        .random = {.state = 7}, .allowed = budget_of_evaluations(evaluations), .kpb_percent = 50};
    return schedule_new(batch, method_find(name, NULL), means, interval);
}

static double makespan_by(const problem *batch, const char *name, double evaluations)
{
    g_autoptr(schedule) result = plan(batch, name, evaluations, 0);
    return result->makespan;
}

static double brute_force(const problem *batch)
{
    double shortest = INFINITY;
    for (uint32_t code = 0; code < pow(batch->machines, batch->tasks); code++) {
        double loads[4] = {0};
        memcpy(loads, batch->ready, batch->machines * sizeof *loads);
        for (uint32_t task = 0, rest = code; task < batch->tasks; task++, rest /= batch->machines)
            loads[rest % batch->machines] += problem_times(batch, task)[rest % batch->machines];
        shortest = fmin(shortest, fmax(fmax(loads[0], loads[1]), fmax(loads[2], loads[3])));
    }
    return shortest;
}

static void assert_figures(const problem *batch, const schedule *result, const double *busy,
                           const double *free_at)
{
    double makespan = 0;
    double cost = 0;
    double least = INFINITY;
    double most = 0;
    for (uint32_t machine = 0; machine < batch->machines; machine++) {
        makespan = fmax(makespan, free_at[machine]);
        cost += busy[machine] * batch->prices[machine];
        least = fmin(least, busy[machine]);
        most = fmax(most, busy[machine]);
    }
    assert_close(result->makespan, makespan);
    assert_close(result->cost, cost);
    assert_close(result->balance, most > 0 ? least / most : 1);
}

/* Replays the runs from the problem alone. */
static void assert_sound(const problem *batch, const schedule *result, double interval)
{
    g_autofree bool *seen = g_new0(bool, batch->tasks);
    g_autofree double *busy = g_new0(double, batch->machines);
    g_autofree double *free_at = g_new0(double, batch->machines);
    double flow_time = 0;
    ck_assert_uint_eq(result->runs->len, batch->tasks);
    for (uint32_t i = 0; i < batch->tasks; i++) {
        schedule_run run = g_array_index(result->runs, schedule_run, i);
        ck_assert(run.task < batch->tasks && run.machine < batch->machines && !seen[run.task]);
        seen[run.task] = true;
        double arrival = batch->arrivals[run.task];
        double release = interval > 0 ? interval * ceil(arrival / interval) : arrival;
        double time = problem_times(batch, run.task)[run.machine];
        free_at[run.machine] = fmax(free_at[run.machine], release) + time;
        assert_close(run.finish, free_at[run.machine]);
        busy[run.machine] += time;
        flow_time += free_at[run.machine] - arrival;
    }
    assert_close(result->flow_time, flow_time);
    assert_figures(batch, result, busy, free_at);
}

START_TEST(every_method_gives_a_sound_plan_that_repeats)
{
    g_autoptr(problem) batch = random_problem(_i, 70, 6);
    add_arrivals_and_prices(batch, _i);
    g_autoptr(relaxation) relaxed = relaxation_new(batch);
    for (const method *each = plan_methods; each->name; each++) {
        g_autoptr(schedule) first = plan(batch, each->name, 400, 25);
        g_autoptr(schedule) again = plan(batch, each->name, 400, 25);
        assert_sound(batch, first, each->kind == METHOD_ON_ARRIVAL ? 0 : 25);
        ck_assert_mem_eq(first->runs->data, again->runs->data, batch->tasks * sizeof(schedule_run));
        ck_assert_double_ge(first->makespan, relaxed->bound * (1 - 1e-12));
        if (each->kind == METHOD_SEARCH && _i % 2 == 0)
            ck_assert_double_le(first->makespan, makespan_by(batch, "minmin", 0) * (1 + 1e-12));
    }
}
END_TEST

START_TEST(astar_and_best_equal_brute_force)
{
    for (int seed = 30 * _i; seed < 30 * (_i + 1); seed++) {
        g_autoptr(problem) batch = random_problem(seed, 7, 4);
        batch->ready[0] = seed % 4 == 0 ? 20.5 : 0;
        double optimum = brute_force(batch);
        g_autoptr(relaxation) relaxed = relaxation_new(batch);
        ck_assert_msg(relaxed->bound <= optimum * (1 + 1e-12), "seed %d", seed);
        for (int i = 0; i < 2; i++) {
            double found = makespan_by(batch, i ? "best" : "astar", 1e6);
            ck_assert_msg(fabs(fmax(found, batch->ready[0]) - optimum) <= 1e-11 * optimum,
                          "seed %d: %.17g, not %.17g", seed, found, optimum);
        }
    }
}
END_TEST

static problem *uneven_problem(uint32_t tasks, uint32_t machines)
{
    problem *batch = problem_new(tasks, machines);
    rng random = {.state = 1};
    for (uint32_t task = 0; task < tasks; task++) {
        double size = rng_between(&random, 1, 100);
        for (uint32_t machine = 0; machine < machines; machine++)
            problem_times(batch, task)[machine] = size * rng_between(&random, 1, 10);
    }
    return batch;
}

START_TEST(every_search_improves_on_minmin)
{
    g_autoptr(problem) batch = uneven_problem(60, 4);
    for (const method *each = plan_methods; each->name; each++)
        if (each->kind == METHOD_SEARCH)
            ck_assert_msg(makespan_by(batch, each->name, 5000) < makespan_by(batch, "minmin", 0),
                          "%s", each->name);
}
END_TEST

START_TEST(best_comes_close_to_the_bound_and_repeats)
{
    g_autoptr(problem) batch = uneven_problem(300, 8);
    for (uint32_t task = 0; _i == 1 && task < batch->tasks; task += 7)
        problem_times(batch, task)[task % 8] = 0;
    g_autoptr(relaxation) relaxed = relaxation_new(batch);
    double found = makespan_by(batch, "best", 2e6);
    ck_assert_double_le(found, 1.003 * relaxed->bound);
    ck_assert_double_eq(found, makespan_by(batch, "best", 2e6));
}
END_TEST

/* On two machines the linear program has a closed form: in order of the ratio of their times, tasks
 * fill the first machine, and the one that would pass the second's load is shared. */
static int by_ratio(const void *left, const void *right)
{
    const double *a = left;
    const double *b = right;
    return (a[0] * b[1] > b[0] * a[1]) - (a[0] * b[1] < b[0] * a[1]);
}

START_TEST(the_relaxation_solves_the_linear_program)
{
    g_autoptr(problem) batch = uneven_problem(3 + 20 * (uint32_t)_i, 2);
    g_autoptr(relaxation) relaxed = relaxation_new(batch);
    qsort(batch->times, batch->tasks, 2 * sizeof(double), by_ratio);
    double first = 0;
    double second = 0;
    for (uint32_t task = 0; task < batch->tasks; task++)
        second += problem_times(batch, task)[1];
    const double *times = batch->times;
    for (; first + times[0] < second - times[1]; times += 2) {
        first += times[0];
        second -= times[1];
    }
    double optimum = first + times[0] * (second - first) / (times[0] + times[1]);
    ck_assert_double_eq_tol(relaxed->value, optimum, 1e-7 * optimum);
}
END_TEST

/* The textbook form of the batch methods: every step looks at the whole matrix. */
static double naive_makespan(const problem *batch, int variant)
{
    double loads[6] = {0};
    bool placed[40] = {0};
    double makespan = 0;
    for (uint32_t step = 0; step < batch->tasks; step++) {
        double highest = -INFINITY;
        uint32_t chosen = 0;
        for (uint32_t task = 0; task < batch->tasks; task++) {
            uint32_t soonest = problem_soonest(batch, task, loads);
            double finish = loads[soonest] + problem_times(batch, task)[soonest];
            double second = INFINITY;
            for (uint32_t other = 0; other < batch->machines; other++)
                if (other != soonest)
                    second = fmin(second, loads[other] + problem_times(batch, task)[other]);
            double urgency = (double[]){-finish, finish, second - finish}[variant];
            if (!placed[task] && urgency > highest) {
                highest = urgency;
                chosen = task;
            }
        }
        uint32_t machine = problem_soonest(batch, chosen, loads);
        makespan = fmax(makespan, loads[machine] += problem_times(batch, chosen)[machine]);
        placed[chosen] = true;
    }
    return makespan;
}

START_TEST(the_batch_methods_equal_their_textbook_forms)
{
    g_autoptr(problem) batch = random_problem(_i, 40, 6);
    assert_close(makespan_by(batch, "minmin", 0), naive_makespan(batch, 0));
    assert_close(makespan_by(batch, "maxmin", 0), naive_makespan(batch, 1));
    assert_close(makespan_by(batch, "sufferage", 0), naive_makespan(batch, 2));
    assert_close(makespan_by(batch, "duplex", 0),
                 fmin(naive_makespan(batch, 0), naive_makespan(batch, 1)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_method_gives_a_sound_plan_that_repeats, 0, 18);
    tcase_add_loop_test(tests, astar_and_best_equal_brute_force, 0, 6);
    tcase_add_test(tests, every_search_improves_on_minmin);
    tcase_add_loop_test(tests, best_comes_close_to_the_bound_and_repeats, 0, 2);
    tcase_add_loop_test(tests, the_relaxation_solves_the_linear_program, 0, 5);
    tcase_add_loop_test(tests, the_batch_methods_equal_their_textbook_forms, 0, 12);
}
