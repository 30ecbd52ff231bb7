/* Tasks by agent: a bar for each attempt, or when they are too many, each agent's busy slots. */
#include "draw/report/html.h"
#include "draw/report/state.h"

#include <math.h>

#define FAULT_OPACITY 0.3
#define LEAST_TOOLTIP_WIDTH 500 /* a narrower screen has no pointer to hover with */
#define SYMBOL_SPACING 12
#define MOST_SYMBOLS 1200 /* of one kind, in each 1,000 pixels of width */

static const svg_colour colours[FATES] = {SVG_BLUE, SVG_RED, SVG_ORANGE, SVG_MUTED};

static legend *explain(const chronicle *self)
{
    legend *key = legend_new();
    if (!self->stints || self->attempts[FATE_SUCCEEDED])
        legend_add(key, self->stints ? "succeeded" : "busy slots", LEGEND_BOX, SVG_BLUE, 1);
    if (self->attempts[FATE_FAILED])
        legend_add(key, "failed", LEGEND_CROSS, colours[FATE_FAILED], 1);
    if (self->attempts[FATE_LOST])
        legend_add(key, "lost", LEGEND_DIAMOND, colours[FATE_LOST], 1);
    if (self->stints && self->attempts[FATE_CANCELLED])
        legend_add(key, "cancelled", LEGEND_BOX, colours[FATE_CANCELLED], 1);
    if (self->faults->len)
        legend_add(key, "fault", LEGEND_BOX, SVG_PURPLE, FAULT_OPACITY);
    return key;
}

static void draw_symbols(const timetable *table, const GArray *centres, fate which)
{
    svg_symbols(table->frame.picture, (const svg_point *)(void *)centres->data, centres->len,
                which == FATE_FAILED ? SVG_CROSS : SVG_DIAMOND, colours[which]);
}

typedef struct {
    const stint *stint;
    guint row;
} bar;

static int by_start(const void *left, const void *right)
{
    double a = ((const bar *)left)->stint->start_s, b = ((const bar *)right)->stint->start_s;
    return (a > b) - (a < b);
}

/* Results do not say which slot ran them, so each takes the row that has been free for longest,
 * and a new row only if none is. */
static GArray *arrange(const chronicle *self, const actor *runner, guint *rows)
{
    const double rounding_s = 1e-6;
    GArray *bars = g_array_new(FALSE, FALSE, sizeof(bar));
    for (guint i = 0; i < self->stints->len; i++)
        if (g_array_index(self->stints, stint, i).agent == runner->index)
            g_array_append_val(bars, ((bar){&g_array_index(self->stints, stint, i), 0}));
    g_array_sort(bars, by_start);
    *rows = MAX(1, runner->slots);
    g_autofree double *free_s = g_new0(double, *rows + bars->len);
    for (guint i = 0; i < bars->len; i++) {
        bar *each = &g_array_index(bars, bar, i);
        for (guint row = 1; row < *rows; row++)
            each->row = free_s[row] < free_s[each->row] ? row : each->row;
        if (free_s[each->row] > each->stint->start_s + rounding_s && each->stint->run_s > 0)
            each->row = (*rows)++;
        free_s[each->row] = MAX(free_s[each->row], each->stint->start_s + each->stint->run_s);
    }
    return bars;
}

static char *tooltip_of(const stint *shown)
{
    g_autofree char *name = stint_name(shown);
    g_autofree char *took = html_duration(shown->run_s);
    return g_strdup_printf("Task %s: %s, %s", name, fate_word(shown->fate), took);
}

static void draw_bars(const chronicle *self, const timetable *table, size_t lane, bool tooltips)
{
    guint rows = 0;
    g_autoptr(GArray) bars = arrange(self, table->cast.actors[lane], &rows);
    g_autoptr(GArray) failed = g_array_new(FALSE, FALSE, sizeof(svg_point));
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(svg_point));
    double pitch = table->frame.height / rows, height = pitch - MIN(1, pitch / 5);
    for (guint i = 0; i < bars->len; i++) {
        const stint *each = g_array_index(bars, bar, i).stint;
        double top = lanes_top(&table->frame, lane) + pitch * g_array_index(bars, bar, i).row;
        double left = timetable_x(table, each->start_s);
        double width = timetable_x(table, each->start_s + each->run_s) - left;
        g_autofree char *tooltip = tooltips ? tooltip_of(each) : NULL;
        svg_rect(table->frame.picture, (svg_point){left, top + (pitch - height) / 2},
                 MAX(0.5, width - MIN(1, width / 5)), height, colours[each->fate], tooltip);
        if (each->fate == FATE_FAILED || each->fate == FATE_LOST)
            g_array_append_val(each->fate == FATE_LOST ? lost : failed,
                               ((svg_point){left + width, top + pitch / 2}));
    }
    draw_symbols(table, failed, FATE_FAILED);
    draw_symbols(table, lost, FATE_LOST);
}

static void draw_area(const timetable *table, size_t lane, const profile *busy, svg_colour colour)
{
    double base = lanes_top(&table->frame, lane) + table->frame.height, level = 0;
    double room_s = timetable_time_s(table, 1) * MAX(1, actor_slots(table->cast.actors[lane]));
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path, "M%g %g", table->frame.x.low_px, base);
    for (size_t column = 0; column < table->columns; column++) {
        double from_s = timetable_time_s(table, column);
        double share = profile_between(busy, from_s, timetable_time_s(table, column + 1)) / room_s;
        double next = share > 0 ? MAX(1, round(MIN(share, 1) * table->frame.height)) : 0;
        if (next != level)
            g_string_append_printf(path, "H%.0fv%g", timetable_x(table, from_s), level - next);
        level = next;
    }
    g_string_append_printf(path, "H%gV%gz", table->frame.x.high_px, base);
    svg_fill(table->frame.picture, busy->bins ? path->str : "", colour, 1, NULL);
}

/* The first end is always marked, and then each that is clear of the last mark. */
static void mark_ends(const chronicle *self, const timetable *table, size_t lane, fate which)
{
    const profile *ends = &table->cast.actors[lane]->ends[which];
    double spacing = self->attempts[which] > MOST_SYMBOLS
                         ? MAX(SYMBOL_SPACING, 1000.0 * (double)table->cast.count / MOST_SYMBOLS)
                         : SYMBOL_SPACING / 2.0;
    g_autoptr(GArray) centres = g_array_new(FALSE, FALSE, sizeof(svg_point));
    svg_point last = {-INFINITY, lanes_middle(&table->frame, lane)};
    for (size_t bin = 0; ends->bins && bin < PROFILE_BINS; bin++) {
        double x = timetable_x(table, ((double)bin + 0.5) * ends->bin_s);
        if (ends->bins[bin] > 0 && x >= last.x + spacing) {
            last.x = x;
            g_array_append_val(centres, last);
        }
    }
    draw_symbols(table, centres, which);
}

static void draw_crowd(const chronicle *self, const timetable *table, size_t lane)
{
    draw_area(table, lane, &table->cast.actors[lane]->busy, SVG_BLUE);
    draw_area(table, lane, &table->cast.actors[lane]->wasted, SVG_RED);
    mark_ends(self, table, lane, FATE_FAILED);
    mark_ends(self, table, lane, FATE_LOST);
}

/* A band is named if its lane is empty under it, and the words fit. */
static void name_fault(const timetable *table, const fault *shown, size_t lane)
{
    static const svg_font font = {12, SVG_INK, SVG_START, SVG_PLAIN};
    double left = timetable_x(table, shown->from_s) + 8, width = svg_text_width(font, shown->what);
    double pixel_s = table->end_s / (table->frame.x.high_px - table->frame.x.low_px);
    if (table->frame.height >= 16 && left + width <= timetable_x(table, shown->to_s) &&
        profile_between(&table->cast.actors[lane]->busy, shown->from_s + 8 * pixel_s,
                        shown->from_s + (8 + width) * pixel_s) == 0)
        svg_text(table->frame.picture, (svg_point){left, lanes_middle(&table->frame, lane)}, font,
                 shown->what);
}

/* Under the tasks a band, and over them a line where it began. */
static void draw_fault(const timetable *table, const fault *shown, bool over, bool alone)
{
    const lanes *frame = &table->frame;
    size_t first = 0, count = shown->agent == NO_AGENT ? table->cast.count : 1;
    while (shown->agent != NO_AGENT && first < table->cast.count &&
           table->cast.actors[first]->index != shown->agent)
        first++;
    if (first == table->cast.count || shown->from_s > table->end_s)
        return;
    double left = timetable_x(table, shown->from_s), gap = frame->pitch - frame->height;
    g_autofree char *path = g_strdup_printf(
        "M%.1f %gv%gH%.1fv%gz", left, lanes_top(frame, first) - gap / 2,
        frame->pitch * (double)count, over ? left + 2 : timetable_x(table, shown->to_s),
        -frame->pitch * (double)count);
    double opacity = count > 1 ? FAULT_OPACITY / 2 : FAULT_OPACITY;
    svg_fill(frame->picture, path, SVG_PURPLE, over ? 1 : opacity, shown->what);
    if (over && alone && shown->agent != NO_AGENT)
        name_fault(table, shown, first);
}

static void draw_faults(const chronicle *self, const timetable *table, bool over)
{
    const fault *all = (const fault *)(void *)self->faults->data;
    for (guint i = 0; i < self->faults->len; i++) {
        bool alone = true;
        for (guint j = 0; j < self->faults->len; j++)
            alone &= j == i || all[j].agent != all[i].agent || all[j].from_s >= all[i].to_s ||
                     all[j].to_s <= all[i].from_s;
        draw_fault(table, &all[i], over, alone);
    }
}

char *timeline_draw(const chronicle *self, canvas sheet)
{
    if (self->stints && !self->stints->len)
        return NULL;
    g_autoptr(legend) key = explain(self);
    timetable table = timetable_begin(self, sheet, key, 56);
    draw_faults(self, &table, false);
    for (size_t lane = 0; lane < table.cast.count; lane++) {
        if (self->stints)
            draw_bars(self, &table, lane, sheet.width >= LEAST_TOOLTIP_WIDTH);
        else
            draw_crowd(self, &table, lane);
    }
    draw_faults(self, &table, true);
    return svg_end(table.frame.picture);
}
