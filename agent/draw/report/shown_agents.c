#include "draw/report/report_internal.h"

/* A figure has about this many cells at most for each pixel of its width, however many lanes. */
#define CELLS_PER_PIXEL 16
#define FINEST_COLUMN 2

static int busiest_first(const void *left, const void *right)
{
    const report_agent *a = *(const report_agent *const *)left,
                       *b = *(const report_agent *const *)right;
    return (a->busy.total < b->busy.total) - (a->busy.total > b->busy.total);
}

static int in_order(const void *left, const void *right)
{
    const report_agent *a = *(const report_agent *const *)left,
                       *b = *(const report_agent *const *)right;
    return (a->index > b->index) - (a->index < b->index);
}

shown_agents shown_agents_of(const report_data *self)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_extend(chosen, self->report_agents, NULL, NULL);
    g_ptr_array_sort(chosen, busiest_first);
    g_ptr_array_set_size(chosen, (gint)MIN(chosen->len, MOST_LANES));
    g_ptr_array_sort(chosen, in_order);
    shown_agents shown = {.count = chosen->len};
    for (size_t i = 0; i < shown.count; i++) {
        shown.report_agents[i] = chosen->pdata[i];
        shown.names[i] = shown.report_agents[i]->name;
    }
    return shown;
}

timetable timetable_begin(const report_data *self, canvas surface, const legend *key,
                          double tallest)
{
    timetable table = {.shown_agents = shown_agents_of(self), .end_s = MAX(self->end_s, 1e-3)};
    time_unit unit = axis_time_unit(table.end_s);
    g_autofree char *caption = g_strdup_printf("Time since %s (%s)", self->origin, unit.name);
    table.frame = lanes_begin((lanes_layout){.canvas = surface,
                                             .key = key,
                                             .names = table.shown_agents.names,
                                             .count = table.shown_agents.count,
                                             .tallest = tallest,
                                             .end = table.end_s / unit.seconds,
                                             .caption = caption});
    double column_width = MAX(FINEST_COLUMN, (double)table.shown_agents.count / CELLS_PER_PIXEL);
    table.columns = (size_t)((table.frame.x.high_px - table.frame.x.low_px) / column_width);
    return table;
}

double timetable_x(const timetable *self, double time_s)
{
    return axis_pixel(&self->frame.x, MIN(time_s / self->end_s, 1) * self->frame.x.high);
}

double timetable_time_s(const timetable *self, size_t column)
{
    return self->end_s * (double)column / (double)self->columns;
}
