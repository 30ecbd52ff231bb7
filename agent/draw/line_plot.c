#include "draw/line_plot.h"

#include "draw/axis.h"

#include <math.h>

enum {
    USUAL_WIDTH = 760,
    TICK_SPACING = 72,
    MOST_DOTS = 32, /* a longer series is a bare line */
};

static const svg_font y_font = {
    .size = 12, .colour = SVG_MUTED, .anchor = SVG_END, .manner = SVG_PLAIN};
static const svg_font y_caption_font = {
    .size = 12, .colour = SVG_MUTED, .anchor = SVG_MIDDLE, .manner = SVG_UPWARDS};

typedef struct {
    double x, y, error; /* x is NAN for a gap */
} sample;

typedef struct {
    char *name;
    GArray *samples;
} series;

struct plot {
    canvas surface;
    char *title, *x_caption, *y_caption;
    axis x, y; /* the range of the data, until the axes are laid out */
    bool exact_x;
    GPtrArray *series;
    legend *key;
};

static char *caption_of(plot_axis wanted)
{
    return wanted.unit ? g_strdup_printf("%s (%s)", wanted.label, wanted.unit)
                       : g_strdup(wanted.label);
}

static axis axis_of(plot_axis wanted)
{
    if (wanted.from_zero || wanted.until > 0)
        return (axis){.high = wanted.until};
    return (axis){.low = INFINITY, .high = -INFINITY, .logarithmic = wanted.logarithmic};
}

static void include(axis *range, double low, double high)
{
    if (range->logarithmic && low <= 0)
        return;
    range->low = fmin(range->low, low);
    range->high = fmax(range->high, high);
}

static void series_free(void *data)
{
    series *self = data;
    g_free(self->name);
    g_array_unref(self->samples);
    g_free(self);
}

plot *plot_new_on(canvas surface, plot_axis x, plot_axis y)
{
    plot *self = g_new(plot, 1);
    *self = (plot){.surface = surface,
                   .title = g_strdup(surface.title),
                   .x_caption = caption_of(x),
                   .y_caption = caption_of(y),
                   .x = axis_of(x),
                   .y = axis_of(y),
                   .exact_x = x.until > 0,
                   .series = g_ptr_array_new_with_free_func(series_free),
                   .key = legend_new()};
    self->surface.title = self->title;
    return self;
}

plot *plot_new(const char *title, plot_axis x, plot_axis y)
{
    return plot_new_on((canvas){.title = title, .width = USUAL_WIDTH, .bare = false}, x, y);
}

void plot_series(plot *self, const char *name)
{
    series *added = g_new(series, 1);
    *added = (series){.name = g_strdup(name), .samples = g_array_new(FALSE, FALSE, sizeof(sample))};
    legend_add(self->key, name, LEGEND_LINE, svg_series_colour(self->series->len), 1);
    g_ptr_array_add(self->series, added);
}

void plot_point(plot *self, double x, double y, double error)
{
    g_assert(self->series->len > 0);
    sample added = {.x = isfinite(x) && isfinite(y) ? x : NAN,
                    .y = y,
                    .error = isfinite(error) ? fmax(error, 0) : 0};
    series *latest = self->series->pdata[self->series->len - 1];
    g_array_append_val(latest->samples, added);
    if (isnan(added.x))
        return;
    include(&self->x, x, x);
    include(&self->y, y - added.error, y + added.error);
}

static svg *lay_out(plot *self)
{
    double width = self->surface.width, margin = canvas_margin(self->surface);
    double height = self->surface.bare ? 220 : 320;
    if (self->x.logarithmic)
        axis_cover_powers(&self->x);
    else
        (self->exact_x ? axis_divide : axis_round)(&self->x, MAX(6, (int)(width / TICK_SPACING)));
    if (self->y.logarithmic)
        axis_round_to_powers(&self->y);
    else
        axis_round(&self->y, 7);
    bool has_legend = self->series->len > 1 || self->surface.bare;
    svg *picture = canvas_begin(self->surface, has_legend ? self->key : NULL, height + AXIS_HEIGHT,
                                &self->y.high_px);
    self->y.low_px = self->y.high_px + height;
    self->x.low_px = margin + 28 + axis_label_width(&self->y);
    self->x.high_px = width - margin - fmax(16, axis_label_width(&self->x) / 2);
    return picture;
}

static void draw_y_axis(const plot *self, svg *picture)
{
    const axis *x = &self->x, *y = &self->y;
    for (int tick = 0; tick <= y->steps; tick++) {
        double level = axis_tick_pixel(y, tick);
        g_autofree char *label = axis_label(y, tick);
        svg_line(picture, (svg_point){.x = x->low_px, .y = level},
                 (svg_point){.x = x->high_px, .y = level}, tick == 0 ? SVG_MUTED : SVG_FAINT, 1);
        svg_text(picture, (svg_point){.x = x->low_px - 8, .y = level}, y_font, label);
    }
    svg_text(picture,
             (svg_point){.x = canvas_margin(self->surface) + 6, .y = (y->low_px + y->high_px) / 2},
             y_caption_font, self->y_caption);
}

static void draw_error_bar(svg *picture, svg_point at, double reach, svg_colour colour)
{
    svg_line(picture, (svg_point){.x = at.x, .y = at.y - reach},
             (svg_point){.x = at.x, .y = at.y + reach}, colour, 1);
    for (int side = -1; side <= 1; side += 2) {
        double level = at.y + side * reach;
        svg_line(picture, (svg_point){.x = at.x - 3, .y = level},
                 (svg_point){.x = at.x + 3, .y = level}, colour, 1);
    }
}

static svg_point draw_sample(const plot *self, svg *picture, const series *line, sample each,
                             svg_colour colour)
{
    svg_point at = {.x = axis_pixel(&self->x, each.x), .y = axis_pixel(&self->y, each.y)};
    if (each.error > 0)
        draw_error_bar(picture, at, axis_pixel(&self->y, each.y - each.error) - at.y, colour);
    if (line->samples->len <= MOST_DOTS) {
        g_autofree char *tooltip = g_strdup_printf("%s: %g, %.4g", line->name, each.x, each.y);
        svg_dot(picture, at, 3, colour, tooltip);
    }
    return at;
}

static void draw_series(const plot *self, svg *picture, const series *line, svg_colour colour)
{
    const sample *samples = (const sample *)(void *)line->samples->data;
    size_t count = line->samples->len;
    g_autofree svg_point *points = g_new(svg_point, count);
    for (size_t i = 0; i < count; i++) {
        size_t joined = 0;
        for (; i < count && !isnan(samples[i].x); i++)
            points[joined++] = draw_sample(self, picture, line, samples[i], colour);
        if (joined > 1)
            svg_polyline(picture, points, joined, colour, self->surface.bare ? 1.5 : 2);
    }
}

static void plot_free(plot *self)
{
    g_free(self->title);
    g_free(self->x_caption);
    g_free(self->y_caption);
    g_ptr_array_unref(self->series);
    legend_destroy(self->key);
    g_free(self);
}

char *plot_end(plot *self)
{
    svg *picture = lay_out(self);
    draw_y_axis(self, picture);
    axis_draw_below(&self->x, picture, self->y.low_px, self->x_caption);
    for (size_t i = 0; i < self->series->len; i++)
        draw_series(self, picture, self->series->pdata[i], svg_series_colour(i));
    plot_free(self);
    return svg_end(picture);
}
