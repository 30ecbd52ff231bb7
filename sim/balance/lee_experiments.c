#include "sim/balance/lee_experiments.h"

#include "draw/line_plot.h"

static const plot_axis response_axis = {.label = "Mean response", .unit = "s", .from_zero = true};

static study at_rate(study base, size_t step)
{
    base.tuning.crossover_rate = (double)(step + 1) / LEE_RATES;
    return base;
}

static study at_size(study base, size_t step, scenario *resized)
{
    static const double sizes_s[LEE_SIZES] = {0.1, 0.2, 0.5, 1, 2, 5, 10};
    *resized = *base.scenario;
    resized->mean_size_s = sizes_s[step];
    base.scenario = resized;
    return base;
}

/* A policy that does not evolve is the same at every rate, so it runs once. */
lee_series *lee_measure(const study *studies, size_t count)
{
    lee_series *series = g_new(lee_series, count);
    g_autofree study *runs = g_new(study, (1 + LEE_RATES + LEE_SIZES) * count);
    study *next = runs;
    for (size_t i = 0; i < count; i++) {
        *next++ = studies[i];
        for (size_t step = 0; studies[i].policy.evolves && step < LEE_RATES; step++)
            *next++ = at_rate(studies[i], step);
        for (size_t step = 0; step < LEE_SIZES; step++)
            *next++ = at_size(studies[i], step, &series[i].scenarios[step]);
    }
    study_run(runs, (size_t)(next - runs));

    next = runs;
    for (lee_series *each = series; each < series + count; each++) {
        each->usual = *next++;
        for (size_t step = 0; step < LEE_RATES; step++)
            each->swept[step] = each->usual.policy.evolves ? *next++ : at_rate(each->usual, step);
        for (size_t step = 0; step < LEE_SIZES; step++)
            each->sized[step] = *next++;
    }
    return series;
}

char *lee_draw_response(const lee_series *series, size_t count)
{
    const scenario *tried = series->usual.scenario;
    g_autofree char *title = g_strdup_printf("Response time over %u tasks on %u processors",
                                             tried->tasks, tried->agents);
    plot *figure =
        plot_new(title, (plot_axis){.label = "Tasks arrived", .unit = NULL, .from_zero = true},
                 response_axis);
    for (const lee_series *each = series; each < series + count; each++) {
        plot_series(figure, each->usual.policy.name);
        for (int phase = 0; phase < METRICS_PHASES; phase++) {
            const running_stats *response = &each->usual.result.phases_s[phase];
            plot_point(figure, tried->tasks * (phase + 1.0) / METRICS_PHASES, response->mean,
                       running_stats_margin(response));
        }
    }
    return plot_end(figure);
}

char *lee_draw_crossover(const lee_series *series, size_t count)
{
    plot *figure = plot_new(
        "Response time by crossover rate",
        (plot_axis){.label = "Crossover rate", .unit = NULL, .from_zero = false}, response_axis);
    for (const lee_series *each = series; each < series + count; each++) {
        plot_series(figure, each->usual.policy.name);
        for (const study *run = each->swept; run < each->swept + LEE_RATES; run++) {
            const running_stats *response = &run->result.values[METRIC_MEAN_RESPONSE];
            plot_point(figure, run->tuning.crossover_rate, response->mean,
                       running_stats_margin(response));
        }
    }
    return plot_end(figure);
}

static char *draw_by_size(const lee_series *series, size_t count, metric shown, const char *title,
                          const char *label)
{
    plot *figure =
        plot_new(title, (plot_axis){.label = "Mean size", .unit = "s", .logarithmic = true},
                 (plot_axis){.label = label, .unit = "mean sizes", .from_zero = true});
    for (const lee_series *each = series; each < series + count; each++) {
        plot_series(figure, each->usual.policy.name);
        for (const study *run = each->sized; run < each->sized + LEE_SIZES; run++) {
            const running_stats *value = &run->result.values[shown];
            double size_s = run->scenario->mean_size_s;
            plot_point(figure, size_s, value->mean / size_s, running_stats_margin(value) / size_s);
        }
    }
    return plot_end(figure);
}

char *lee_draw_response_by_size(const lee_series *series, size_t count)
{
    return draw_by_size(series, count, METRIC_MEAN_RESPONSE, "Response time by length of task",
                        "Mean response");
}

char *lee_draw_steadiness_by_size(const lee_series *series, size_t count)
{
    return draw_by_size(series, count, METRIC_UNSTEADINESS,
                        "Swings of the response time by length of task", "Unsteadiness");
}
