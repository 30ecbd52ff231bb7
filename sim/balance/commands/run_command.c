#include "common/save_file.h"
#include "draw/report/report_page.h"
#include "sim/balance/commands/print_findings.h"
#include "sim/balance/commands/study_options.h"
#include "sim/balance/study_report.h"
#include "sim/commands.h"
#include "sim/report/load_recorder.h"

static bool pin_setting(sim_policy *policy, const char *text, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    char *end = NULL;
    double wanted = g_ascii_strtod(text, &end);
    for (size_t i = 0; i < policy->setting_count; i++) {
        if (*text && !*end && policy->settings[i] == wanted) {
            policy->settings += i;
            policy->setting_count = 1;
            return true;
        }
        g_string_append_printf(known, "%s%g", i ? ", " : "", policy->settings[i]);
    }
    return fail(error, "%s has no setting \"%s\" (it has: %s)", policy->name, text,
                known->len ? known->str : "none");
}

static int run_one(const command *self, char **argv, GError **error)
{
    g_autofree char *setting = NULL;
    g_autofree char *report = NULL;
    const GOptionEntry options[] = {
        {"setting", 0, 0, G_OPTION_ARG_STRING, &setting, "A rival's setting, if not its best", "X"},
        REPORT_OPTION(&report, "Write a page about the first seed's run"),
        {0},
    };
    g_autoptr(study_options) asked = study_options_parse(
        self, argv, options,
        (study_options_defaults){.scenarios = STUDY_OPTIONS_USUAL_SCENARIO, .policies = "adaptive"},
        error);
    if (!asked)
        return EXIT_SHOAL_ERROR;
    if (asked->scenarios->len > 1 || asked->policies->len > 1)
        return fail(error, "run takes one scenario and one policy; for several, use compare");
    study only = study_options_make_study(asked, 0, 0);
    if (setting && !pin_setting(&only.policy, setting, error))
        return EXIT_SHOAL_ERROR;

    study_run(&only, 1);
    if (asked->format == TABLE_TEXT)
        findings_print_one(&only);
    else
        findings_print_rows(&only, 1, asked->format == TABLE_JSON ? TABLE_JSON_OBJECT : TABLE_CSV);
    g_autoptr(report_data) told = report ? study_report_of(&only) : NULL;
    if (told)
        save_text(report, page_for_file(told, report), error);
    return 0;
}

const command sim_run_command = {
    .name = "run",
    .operands = "",
    .summary = "Measure one balancing policy in one scenario",
    .details =
        "Flags change the scenario, which is " STUDY_OPTIONS_USUAL_SCENARIO " unless named.\n"
        "The policy is adaptive unless named.\n"
        "'shoal-sim compare --scenario all' shows every scenario and policy.\n\n"
        "Examples:\n"
        "  shoal-sim run --scenario hotspot --policy sparrow --json\n"
        "  shoal-sim run --policy random --agents 8 --speeds 4,1 --slots 2 --load 0.9\n"
        "  shoal-sim run --policy stealing --trace jobs.swf --tasks 10000\n"
        "  shoal-sim run --scenario sweeps --tasks 600 --report sweeps.html\n",
    .run = run_one,
};
