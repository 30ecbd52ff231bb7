#include "common/save_file.h"
#include "sim/balance/commands/print_findings.h"
#include "sim/balance/commands/study_options.h"
#include "sim/balance/lee_experiments.h"
#include "sim/commands.h"

/* Takes ownership of the picture. */
static bool save(const char *folder, const char *name, char *picture, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool saved = save_text(path, picture, error);
    if (saved)
        say("drew %s", path);
    return saved;
}

static table *begin_table(const char *corner, const lee_series *series, size_t count)
{
    g_autofree const char **header = g_new0(const char *, count + 2);
    header[0] = corner;
    for (size_t i = 0; i < count; i++)
        header[i + 1] = series[i].usual.policy.name;
    return table_new(stdout, TABLE_TEXT, header);
}

static void print_sweep(const lee_series *series, size_t count)
{
    table *rows = begin_table("mean_response_s at crossover", series, count);
    for (size_t step = 0; step < LEE_RATES; step++) {
        table_number(rows, series->swept[step].tuning.crossover_rate, 1);
        for (size_t i = 0; i < count; i++)
            findings_cell(rows, METRIC_MEAN_RESPONSE,
                          series[i].swept[step].result.values[METRIC_MEAN_RESPONSE].mean);
    }
    table_end(rows);
}

static void print_sizes(const lee_series *series, size_t count, metric shown)
{
    g_autofree char *corner = g_strconcat(findings_key(shown), " at mean size", NULL);
    table *rows = begin_table(corner, series, count);
    for (size_t step = 0; step < LEE_SIZES; step++) {
        table_number(rows, series->scenarios[step].mean_size_s, 1);
        for (size_t i = 0; i < count; i++)
            findings_cell(rows, shown, series[i].sized[step].result.values[shown].mean);
    }
    table_end(rows);
}

static void print_tables(const lee_series *series, size_t count)
{
    print_sweep(series, count);
    putchar('\n');
    print_sizes(series, count, METRIC_MEAN_RESPONSE);
    putchar('\n');
    print_sizes(series, count, METRIC_UNSTEADINESS);
}

static void print_rows(const lee_series *series, size_t count, table_format format)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(study));
    for (const lee_series *each = series; each < series + count; each++) {
        g_array_append_vals(all, &each->usual, 1);
        g_array_append_vals(all, each->swept, each->usual.policy.evolves ? LEE_RATES : 0);
        g_array_append_vals(all, each->sized, LEE_SIZES);
    }
    findings_print_rows(&g_array_index(all, study, 0), all->len, format);
}

static bool experiment(const study_options *asked, const char *folder, GError **error)
{
    if (asked->scenarios->len > 1)
        return fail(error, "lee takes one scenario");
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_errno(error, "cannot make the directory %s", folder);
    size_t count = asked->policies->len;
    g_autofree study *studies = g_new(study, count);
    for (size_t i = 0; i < count; i++)
        studies[i] = study_options_make_study(asked, 0, i);
    g_autofree lee_series *series = lee_measure(studies, count);
    if (asked->format == TABLE_TEXT)
        print_tables(series, count);
    else
        print_rows(series, count, asked->format);
    return save(folder, "lee-response.svg", lee_draw_response(series, count), error) &&
           save(folder, "lee-crossover.svg", lee_draw_crossover(series, count), error) &&
           save(folder, "lee-response-by-size.svg", lee_draw_response_by_size(series, count),
                error) &&
           save(folder, "lee-steadiness-by-size.svg", lee_draw_steadiness_by_size(series, count),
                error);
}

static int repeat_lee(const command *self, char **argv, GError **error)
{
    g_autofree char *folder = NULL;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Where to put the pictures (.)", "DIR"},
        {0},
    };
    g_autoptr(study_options) asked = study_options_parse(
        self, argv, options,
        (study_options_defaults){.scenarios = "lee", .policies = "random,paper,adaptive"}, error);
    return asked && experiment(asked, folder ? folder : ".", error) ? 0 : EXIT_SHOAL_ERROR;
}

const command sim_lee_command = {
    .name = "lee",
    .operands = "",
    .summary = "Repeat the experiments of Lee (2009), and draw them",
    .details = "Draws four pictures: the response as tasks go by, the response at each crossover\n"
               "rate, and the response and its steadiness with tasks of 0.1 to 10 s. Prints the\n"
               "figures of the last three.\n\n"
               "Examples:\n"
               "  shoal-sim lee --out figures\n"
               "  shoal-sim lee --policy random,paper --seeds 30\n",
    .run = repeat_lee,
};
