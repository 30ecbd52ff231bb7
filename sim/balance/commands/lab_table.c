#include "sim/balance/commands/lab_table.h"

#include "sim/balance/commands/print_findings.h"
#include "sim/balance/lab_ratios.h"
#include "sim/balance/model/scenario_parameters.h"

#include <math.h>

static const char *links_name(const scenario *lab)
{
    return scenario_is_near(lab) ? "near" : lab->sites ? "sites" : "far";
}

static table *begin_table(const study *row, size_t policies)
{
    static const char *const described[] = {"lab",  "agents", "slots", "spread", "links",
                                            "load", "burst",  "homes", "size_s", "sizes"};
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(described); i++)
        g_strv_builder_add(names, described[i]);
    for (size_t i = 0; i < policies; i++)
        g_strv_builder_add(names, row[i].policy.name);
    g_strv_builder_add(names, "to_rival");
    g_strv_builder_add(names, "to_oracle");
    g_auto(GStrv) header = g_strv_builder_end(names);
    return table_new(stdout, TABLE_TEXT, (const char *const *)header);
}

static void put_lab(table *rows, const scenario *lab)
{
    double slots = 0;
    for (uint32_t agent = 0; agent < lab->agents; agent++)
        slots += scenario_slots(lab, agent);
    table_text(rows, lab->name);
    table_integer(rows, lab->agents);
    table_number(rows, slots, 0);
    table_number(rows, lab->spread, 1);
    table_text(rows, links_name(lab));
    table_number(rows, lab->load, 2);
    table_integer(rows, lab->burst);
    table_integer(rows, lab->homes.count ? lab->homes.count : lab->agents);
    table_number(rows, lab->mean_size_s, 2);
    table_text(rows, parameter_size_law(lab->sizes));
}

static void print_summary(lab_summary all, size_t labs)
{
    if (all.worst_lab)
        printf("\nAgainst the best rival, adaptive takes %.3f times as long in the geometric mean, "
               "and %.3f times at worst (%s).\nIt is more than %g%% behind in %u of %zu labs.\n",
               all.to_rival, all.worst_to_rival, all.worst_lab->name, 100 * LAB_TOLERANCE,
               all.behind, labs);
    if (all.near_labs)
        printf("In the %u labs with near links it takes %.3f times as long as the oracle.\n",
               all.near_labs, all.near_to_oracle);
}

void lab_table_print(const study *studies, size_t labs, size_t policies, metric shown)
{
    table *rows = begin_table(studies, policies);
    for (const study *row = studies; row < studies + labs * policies; row += policies) {
        lab_ratios ratios = lab_ratios_of(row, policies);
        put_lab(rows, row->scenario);
        for (size_t i = 0; i < policies; i++)
            findings_cell(rows, shown, row[i].result.values[shown].mean);
        table_number(rows, ratios.to_rival, 3);
        table_number(rows, ratios.to_oracle, 3);
    }
    table_end(rows);
    print_summary(lab_summarise(studies, labs, policies), labs);
}
