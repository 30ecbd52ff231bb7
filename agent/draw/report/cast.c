#include "draw/report/state.h"

/* A figure has about this many cells at most for each pixel of its width, however many lanes. */
#define CELLS_PER_PIXEL 16
#define FINEST_COLUMN 2

static int busiest_first(const void *left, const void *right)
{
    const actor *a = *(const actor *const *)left, *b = *(const actor *const *)right;
    return (a->busy.total < b->busy.total) - (a->busy.total > b->busy.total);
}

static int in_order(const void *left, const void *right)
{
    const actor *a = *(const actor *const *)left, *b = *(const actor *const *)right;
    return (a->index > b->index) - (a->index < b->index);
}

cast cast_of(const chronicle *self)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_extend(chosen, self->actors, NULL, NULL);
    g_ptr_array_sort(chosen, busiest_first);
    g_ptr_array_set_size(chosen, (gint)MIN(chosen->len, MOST_LANES));
    g_ptr_array_sort(chosen, in_order);
    cast shown = {.count = chosen->len};
    for (size_t i = 0; i < shown.count; i++) {
        shown.actors[i] = chosen->pdata[i];
        shown.names[i] = shown.actors[i]->name;
    }
    return shown;
}

timetable timetable_begin(const chronicle *self, canvas sheet, const legend *key, double tallest)
{
    timetable table = {.cast = cast_of(self), .end_s = MAX(self->end_s, 1e-3)};
    time_unit unit = axis_time_unit(table.end_s);
    g_autofree char *caption = g_strdup_printf("Time since %s (%s)", self->origin, unit.name);
    table.frame = lanes_begin((lanes_plan){sheet, key, table.cast.names, table.cast.count, tallest,
                                           table.end_s / unit.seconds, .caption = caption});
    double column_width = MAX(FINEST_COLUMN, (double)table.cast.count / CELLS_PER_PIXEL);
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
