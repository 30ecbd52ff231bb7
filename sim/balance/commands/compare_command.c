#include "common/option_values.h"
#include "sim/balance/commands/lab_table.h"
#include "sim/balance/commands/print_findings.h"
#include "sim/balance/commands/study_options.h"
#include "sim/commands.h"

/* Studies lie in a grid, with a row for each scenario and a column for each policy. */
typedef struct {
    study *cells;
    size_t rows, columns;
} grid;

static study geometric_mean(const grid *self, size_t column)
{
    static const scenario overall = {.name = "geometric-mean"};
    study mean = self->cells[column];
    mean.scenario = &overall;
    mean.result = study_geometric_mean(&self->cells[column], self->rows, self->columns);
    return mean;
}

/* The geometric means are the last row. */
static grid measure(const study_options *asked)
{
    grid self = {.cells = NULL, .rows = asked->scenarios->len, .columns = asked->policies->len};
    size_t count = self.rows * self.columns;
    self.cells = g_new0(study, count + self.columns);
    for (size_t i = 0; i < count; i++)
        self.cells[i] = study_options_make_study(asked, i / self.columns, i % self.columns);
    study_run(self.cells, count);
    for (size_t column = 0; column < self.columns; column++)
        self.cells[count + column] = geometric_mean(&self, column);
    self.rows++;
    return self;
}

static void print_grid(const grid *self, metric shown)
{
    g_autofree const char **header = g_new0(const char *, self->columns + 2);
    header[0] = findings_key(shown);
    for (size_t column = 0; column < self->columns; column++)
        header[column + 1] = self->cells[column].policy.name;
    table *rows = table_new(stdout, TABLE_TEXT, header);
    for (size_t i = 0; i < self->rows * self->columns; i++) {
        if (i % self->columns == 0)
            table_text(rows, self->cells[i].scenario->name);
        findings_cell(rows, shown, self->cells[i].result.values[shown].mean);
    }
    table_end(rows);
}

static int compare(const command *self, char **argv, GError **error)
{
    g_autofree char *key = NULL;
    const GOptionEntry options[] = {
        {"metric", 0, 0, G_OPTION_ARG_STRING, &key, "What the table shows (mean_response_s)",
         "KEY"},
        {0},
    };
    g_autoptr(study_options) asked = study_options_parse(
        self, argv, options, (study_options_defaults){.scenarios = "standard", .policies = "all"},
        error);
    size_t shown = METRIC_MEAN_RESPONSE;
    if (!asked || (key && !argument_choice("metric", key, findings_key, &shown, error)))
        return EXIT_SHOAL_ERROR;

    grid results = measure(asked);
    if (asked->format == TABLE_TEXT && asked->labs)
        lab_table_print(results.cells, asked->labs, results.columns, (metric)shown);
    else if (asked->format == TABLE_TEXT)
        print_grid(&results, (metric)shown);
    else
        findings_print_rows(results.cells, results.rows * results.columns, asked->format);
    g_free(results.cells);
    return 0;
}

const command sim_compare_command = {
    .name = "compare",
    .operands = "",
    .summary = "Compare balancing policies across scenarios",
    .details =
        "--scenario and --policy take names with commas between, or \"all\". The default is\n"
        "every policy in the eight standard scenarios. CSV and JSON hold every metric.\n\n"
        "Examples:\n"
        "  shoal-sim compare\n"
        "  shoal-sim compare --labs 20 --seed 7\n"
        "  shoal-sim compare --scenario all --metric messages_per_task\n"
        "  shoal-sim compare --policy random,sparrow --trace jobs.swf --csv\n",
    .run = compare,
};
