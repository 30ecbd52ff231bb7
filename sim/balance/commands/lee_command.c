#include "common/save.h"
#include "sim/balance/commands/brief.h"
#include "sim/balance/commands/findings.h"
#include "sim/balance/lee.h"
#include "sim/commands.h"

/* Takes the picture. */
static bool save(const char *folder, const char *name, char *picture, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool saved = save_text(path, picture, error);
    if (saved)
        say("drew %s", path);
    return saved;
}

static void print_sweep(const lee_series *series, size_t count)
{
    g_autofree const char **header = g_new0(const char *, count + 2);
    header[0] = "crossover";
    for (size_t i = 0; i < count; i++)
        header[i + 1] = series[i].usual.policy.name;
    table *rows = table_new(stdout, TABLE_TEXT, header);
    for (size_t step = 0; step < LEE_RATES; step++) {
        table_number(rows, series->swept[step].tuning.crossover_rate, 1);
        for (size_t i = 0; i < count; i++)
            findings_cell(rows, METRIC_MEAN_RESPONSE,
                          series[i].swept[step].result.values[METRIC_MEAN_RESPONSE].mean);
    }
    table_end(rows);
}

static void print_rows(const lee_series *series, size_t count, table_format format)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(study));
    for (const lee_series *each = series; each < series + count; each++) {
        g_array_append_vals(all, &each->usual, 1);
        g_array_append_vals(all, each->swept, each->usual.policy.evolves ? LEE_RATES : 0);
    }
    findings_print_rows(&g_array_index(all, study, 0), all->len, format);
}

static bool experiment(const brief *asked, const char *folder, GError **error)
{
    if (asked->scenarios->len > 1)
        return fail(error, "lee takes one scenario");
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_errno(error, "cannot make the directory %s", folder);
    size_t count = asked->policies->len;
    g_autofree study *studies = g_new(study, count);
    for (size_t i = 0; i < count; i++)
        studies[i] = brief_study(asked, 0, i);
    g_autofree lee_series *series = lee_measure(studies, count);
    if (asked->format == TABLE_TEXT)
        print_sweep(series, count);
    else
        print_rows(series, count, asked->format);
    return save(folder, "lee-response.svg", lee_draw_response(series, count), error) &&
           save(folder, "lee-crossover.svg", lee_draw_crossover(series, count), error);
}

static int repeat_lee(const command *self, char **argv, GError **error)
{
    g_autofree char *folder = NULL;
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Where to put the pictures (.)", "DIR"},
        {0},
    };
    g_autoptr(brief) asked =
        brief_parse(self, argv, options, (brief_defaults){"lee", "random,paper,adaptive"}, error);
    return asked && experiment(asked, folder ? folder : ".", error) ? 0 : EXIT_SHOAL_ERROR;
}

const command sim_lee_command = {
    .name = "lee",
    .operands = "",
    .summary = "Repeat the experiments of Lee (2009), and draw them",
    .details = "Draws lee-response.svg and lee-crossover.svg, and prints the mean response in\n"
               "seconds at each crossover rate.\n\n"
               "Examples:\n"
               "  shoal-sim lee --out figures\n"
               "  shoal-sim lee --policy random,paper --seeds 30\n",
    .run = repeat_lee,
};
