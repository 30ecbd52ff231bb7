/* VQL over time: a line for each of a few agents, or a shaded lane for each of many. */
#include "draw/heat_map.h"
#include "draw/line_plot.h"
#include "draw/report/report_internal.h"

#include <math.h>

#define MOST_LINES 8
#define POINT_SPACING 3

/* NAN if the agent was not watched then. */
static double mean_vql_s(const report_agent *agent, double from_s, double to_s)
{
    double watched_s = time_histogram_between(&agent->watched, from_s, to_s);
    return watched_s > 0 ? time_histogram_between(&agent->vql, from_s, to_s) / watched_s : NAN;
}

typedef struct {
    double least_s, most_s;
} peaks;

/* The least and the greatest peak of VQL, among the shown agents that had any load. */
static peaks peaks_of(const report_data *self)
{
    shown_agents shown = shown_agents_of(self);
    peaks found = {.least_s = INFINITY, .most_s = 0};
    double step_s = self->end_s / TIME_HISTOGRAM_BINS;
    for (size_t lane = 0; lane < shown.count; lane++) {
        double peak_s = 0;
        for (int i = 0; i < TIME_HISTOGRAM_BINS; i++)
            peak_s =
                fmax(peak_s, mean_vql_s(shown.report_agents[lane], i * step_s, (i + 1) * step_s));
        found.least_s = peak_s > 0 ? fmin(found.least_s, peak_s) : found.least_s;
        found.most_s = fmax(found.most_s, peak_s);
    }
    return found.most_s > 0 ? found : (peaks){.least_s = 1, .most_s = 1};
}

static char *draw_lines(const report_data *self, canvas surface)
{
    time_unit unit = axis_time_unit(self->end_s);
    g_autofree char *since = g_strconcat("Time since ", self->origin, NULL);
    plot *lines = plot_new_on(
        surface,
        (plot_axis){.label = since, .unit = unit.name, .until = self->end_s / unit.seconds},
        (plot_axis){.label = "VQL", .unit = "s, logarithmic", .logarithmic = true});
    int points = (int)(surface.width / POINT_SPACING);
    double step_s = self->end_s / points;
    /* A mean over the moment when a load begins can be tiny, and must not stretch the scale. */
    double nothing_s = pow(10, floor(log10(peaks_of(self).least_s / 10)));
    for (uint32_t i = 0; i < self->report_agents->len; i++) {
        plot_series(lines, report_agent_at(self, i)->name);
        for (int point = 0; point < points; point++) {
            double vql_s =
                mean_vql_s(report_agent_at(self, i), point * step_s, (point + 1) * step_s);
            plot_point(lines, (point + 0.5) * step_s / unit.seconds, vql_s < nothing_s ? 0 : vql_s,
                       0);
        }
    }
    return plot_end(lines);
}

static char *draw_lanes(const report_data *self, canvas surface)
{
    peaks range = peaks_of(self);
    heat *shades = heat_new(range.least_s / 3, range.most_s, SVG_GREEN);
    g_autoptr(legend) key = legend_new();
    heat_explain(shades, key, " s");
    timetable table = timetable_begin(self, surface, key, 18);
    for (size_t lane = 0; lane < table.shown_agents.count; lane++) {
        for (size_t i = 0; i < table.columns; i++) {
            double from_s = timetable_time_s(&table, i), to_s = timetable_time_s(&table, i + 1);
            heat_cell(shades, timetable_x(&table, from_s), timetable_x(&table, to_s),
                      lanes_middle(&table.frame, lane),
                      mean_vql_s(table.shown_agents.report_agents[lane], from_s, to_s));
        }
    }
    heat_end(shades, &table.frame);
    return svg_end(table.frame.picture);
}

char *loads_draw(const report_data *self, canvas surface)
{
    for (uint32_t i = 0; i < self->report_agents->len; i++)
        if (time_histogram_between(&report_agent_at(self, i)->watched, 0, self->end_s) > 0)
            return (self->report_agents->len <= MOST_LINES ? draw_lines : draw_lanes)(self,
                                                                                      surface);
    return NULL;
}
