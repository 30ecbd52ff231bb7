#include "draw/plot.h"

#include "draw/svg.h"

#include <glib.h>
#include <math.h>

enum {
    WIDTH = 760,
    FRAME_HEIGHT = 320,
    MARGIN = 20,
    ROW_HEIGHT = 20, /* of the legend */
    SWATCH_WIDTH = 18,
    MOST_DOTS = 32, /* a longer series is a bare line */
};

static const svg_font title_font = {16, SVG_INK, SVG_START, SVG_BOLD};
static const svg_font legend_font = {12, SVG_INK, SVG_START, SVG_PLAIN};
static const svg_font x_font = {12, SVG_MUTED, SVG_MIDDLE, SVG_PLAIN};
static const svg_font y_font = {12, SVG_MUTED, SVG_END, SVG_PLAIN};
static const svg_font y_caption_font = {12, SVG_MUTED, SVG_MIDDLE, SVG_UPWARDS};

typedef struct {
    double x, y, error;
} sample;

typedef struct {
    char *name;
    GArray *samples;
    svg_point legend_at;
} series;

typedef struct {
    char *caption;
    double low, high; /* of the data, until axis_round widens them to whole steps */
    double step;
    int steps;
    double low_px, high_px;
} axis;

struct plot {
    char *title;
    axis x, y;
    GPtrArray *series;
};

static axis axis_of(plot_axis wanted)
{
    return (axis){
        .caption = wanted.unit ? g_strdup_printf("%s (%s)", wanted.label, wanted.unit)
                               : g_strdup(wanted.label),
        .low = wanted.from_zero ? 0 : INFINITY,
        .high = wanted.from_zero ? 0 : -INFINITY,
    };
}

static void axis_include(axis *self, double low, double high)
{
    self->low = fmin(self->low, low);
    self->high = fmax(self->high, high);
}

/* The least of 1, 2 or 5 times a power of ten that reaches `rough`. */
static double nice_step(double rough)
{
    double power = pow(10, floor(log10(rough)));
    double digit = rough / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void axis_round(axis *self, int most_steps)
{
    const double slack = 1e-9; /* 0.3 / 0.1 must not count as more than three steps */
    if (self->low > self->high)
        axis_include(self, 0, 1);
    if (self->high - self->low <= slack * fabs(self->high))
        axis_include(self, fmin(self->low, 0), self->high == 0 ? 1 : 0);
    self->step = nice_step((self->high - self->low) / most_steps);
    double first = floor(self->low / self->step + slack);
    double last = ceil(self->high / self->step - slack);
    self->low = first * self->step;
    self->high = last * self->step;
    self->steps = (int)(last - first);
}

static double axis_pixel(const axis *self, double value)
{
    double share = (value - self->low) / (self->high - self->low);
    return self->low_px + share * (self->high_px - self->low_px);
}

static double tick_value(const axis *self, int tick)
{
    return (round(self->low / self->step) + tick) * self->step;
}

static char *tick_label(const axis *self, int tick)
{
    int decimals = MAX(0, (int)-floor(log10(self->step)));
    if (decimals > 6 || self->step >= 1e7)
        return g_strdup_printf("%.10g", tick_value(self, tick));
    return g_strdup_printf("%.*f", decimals, tick_value(self, tick));
}

static double widest_label(const axis *self)
{
    g_autofree char *first = tick_label(self, 0);
    g_autofree char *last = tick_label(self, self->steps);
    return fmax(svg_text_width(y_font, first), svg_text_width(y_font, last));
}

static void series_free(void *data)
{
    series *self = data;
    g_free(self->name);
    g_array_unref(self->samples);
    g_free(self);
}

plot *plot_new(const char *title, plot_axis x, plot_axis y)
{
    plot *self = g_new(plot, 1);
    *self = (plot){g_strdup(title), axis_of(x), axis_of(y),
                   g_ptr_array_new_with_free_func(series_free)};
    return self;
}

void plot_series(plot *self, const char *name)
{
    series *added = g_new(series, 1);
    *added = (series){.name = g_strdup(name), .samples = g_array_new(FALSE, FALSE, sizeof(sample))};
    g_ptr_array_add(self->series, added);
}

void plot_point(plot *self, double x, double y, double error)
{
    g_assert(self->series->len > 0);
    if (!isfinite(x) || !isfinite(y))
        return;
    sample added = {x, y, isfinite(error) ? fmax(error, 0) : 0};
    series *latest = self->series->pdata[self->series->len - 1];
    g_array_append_val(latest->samples, added);
    axis_include(&self->x, x, x);
    axis_include(&self->y, y - added.error, y + added.error);
}

static bool has_legend(const plot *self)
{
    return self->series->len > 1;
}

/* Flows the entries into rows from `top`, and returns where they end. */
static double place_legend(plot *self, double top)
{
    svg_point at = {MARGIN, top + ROW_HEIGHT / 2.0};
    for (size_t i = 0; i < self->series->len; i++) {
        series *each = self->series->pdata[i];
        double width = SWATCH_WIDTH + svg_text_width(legend_font, each->name) + MARGIN;
        if (i > 0 && at.x + width > WIDTH)
            at = (svg_point){MARGIN, at.y + ROW_HEIGHT};
        each->legend_at = at;
        at.x += width;
    }
    return at.y + ROW_HEIGHT / 2.0;
}

/* Returns the height of the picture. */
static double lay_out(plot *self)
{
    double top = 2 * MARGIN + 2;
    axis_round(&self->x, 10);
    axis_round(&self->y, 7);
    self->y.high_px = (has_legend(self) ? place_legend(self, top) : top) + 16;
    self->y.low_px = self->y.high_px + FRAME_HEIGHT;
    self->x.low_px = 2 * MARGIN + 10 + widest_label(&self->y);
    self->x.high_px = WIDTH - MARGIN - widest_label(&self->x) / 2;
    return self->y.low_px + 3 * MARGIN;
}

static void draw_y_axis(svg *picture, const axis *x, const axis *y)
{
    for (int tick = 0; tick <= y->steps; tick++) {
        double level = axis_pixel(y, tick_value(y, tick));
        g_autofree char *label = tick_label(y, tick);
        svg_line(picture, (svg_point){x->low_px, level}, (svg_point){x->high_px, level},
                 tick == 0 ? SVG_MUTED : SVG_FAINT, 1);
        svg_text(picture, (svg_point){x->low_px - 10, level}, y_font, label);
    }
    svg_text(picture, (svg_point){MARGIN + 6, (y->low_px + y->high_px) / 2}, y_caption_font,
             y->caption);
}

static void draw_x_axis(svg *picture, const axis *x, double level)
{
    for (int tick = 0; tick <= x->steps; tick++) {
        double place = axis_pixel(x, tick_value(x, tick));
        g_autofree char *label = tick_label(x, tick);
        svg_line(picture, (svg_point){place, level}, (svg_point){place, level + 5}, SVG_MUTED, 1);
        svg_text(picture, (svg_point){place, level + 16}, x_font, label);
    }
    svg_text(picture, (svg_point){(x->low_px + x->high_px) / 2, level + 38}, x_font, x->caption);
}

static void draw_error_bar(svg *picture, svg_point at, double reach, svg_colour colour)
{
    svg_line(picture, (svg_point){at.x, at.y - reach}, (svg_point){at.x, at.y + reach}, colour, 1);
    for (int side = -1; side <= 1; side += 2) {
        double level = at.y + side * reach;
        svg_line(picture, (svg_point){at.x - 3, level}, (svg_point){at.x + 3, level}, colour, 1);
    }
}

static void draw_series(const plot *self, svg *picture, const series *line, svg_colour colour)
{
    size_t count = line->samples->len;
    g_autofree svg_point *points = g_new(svg_point, count);
    for (size_t i = 0; i < count; i++) {
        sample each = g_array_index(line->samples, sample, i);
        points[i] = (svg_point){axis_pixel(&self->x, each.x), axis_pixel(&self->y, each.y)};
        if (each.error > 0)
            draw_error_bar(picture, points[i],
                           axis_pixel(&self->y, each.y - each.error) - points[i].y, colour);
        if (count <= MOST_DOTS) {
            g_autofree char *tooltip = g_strdup_printf("%s: %g, %.4g", line->name, each.x, each.y);
            svg_dot(picture, points[i], 3, colour, tooltip);
        }
    }
    svg_polyline(picture, points, count, colour, 2);
}

static void draw_legend_entry(svg *picture, const series *line, svg_colour colour)
{
    svg_point at = line->legend_at;
    svg_line(picture, at, (svg_point){at.x + SWATCH_WIDTH, at.y}, colour, 3);
    svg_text(picture, (svg_point){at.x + SWATCH_WIDTH + 6, at.y}, legend_font, line->name);
}

static void plot_free(plot *self)
{
    g_free(self->title);
    g_free(self->x.caption);
    g_free(self->y.caption);
    g_ptr_array_unref(self->series);
    g_free(self);
}

char *plot_end(plot *self)
{
    svg *picture = svg_new(WIDTH, lay_out(self), self->title);
    svg_text(picture, (svg_point){MARGIN, MARGIN + 6}, title_font, self->title);
    draw_y_axis(picture, &self->x, &self->y);
    draw_x_axis(picture, &self->x, self->y.low_px);
    for (size_t i = 0; i < self->series->len; i++) {
        draw_series(self, picture, self->series->pdata[i], svg_series_colour(i));
        if (has_legend(self))
            draw_legend_entry(picture, self->series->pdata[i], svg_series_colour(i));
    }
    plot_free(self);
    return svg_end(picture);
}
