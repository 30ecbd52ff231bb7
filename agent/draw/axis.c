#include "draw/axis.h"

#include <glib.h>
#include <math.h>

#define SLACK 1e-9 /* 0.3 / 0.1 must not count as more or less than three steps */
#define MOST_POWERS 7

static const svg_font font = {
    .size = 12, .colour = SVG_MUTED, .anchor = SVG_MIDDLE, .manner = SVG_PLAIN};

/* The least of 1, 2 or 5 times a power of ten that reaches `rough`. */
static double nice_step(double rough)
{
    double power = pow(10, floor(log10(rough)));
    double digit = rough / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void give_extent(axis *self)
{
    if (self->low > self->high)
        self->low = self->high = 0;
    if (self->high - self->low > SLACK * fabs(self->high))
        return;
    self->low = fmin(self->low, 0);
    self->high = self->high == 0 ? 1 : fmax(self->high, 0);
}

void axis_round(axis *self, int most_steps)
{
    give_extent(self);
    self->step = nice_step((self->high - self->low) / most_steps);
    double first = floor(self->low / self->step + SLACK);
    double last = ceil(self->high / self->step - SLACK);
    self->low = first * self->step;
    self->high = last * self->step;
    self->steps = (int)(last - first);
}

void axis_divide(axis *self, int most_steps)
{
    give_extent(self);
    self->step = nice_step(self->high / most_steps);
    self->steps = (int)floor(self->high / self->step + SLACK);
}

void axis_cover_powers(axis *self)
{
    bool empty = self->low > self->high;
    self->high = empty ? 0 : ceil(log10(self->high));
    self->low = empty ? 0 : fmax(floor(log10(self->low)), self->high - MOST_POWERS + 1);
    self->step = 1;
    self->steps = (int)(self->high - self->low);
}

void axis_round_to_powers(axis *self)
{
    axis_cover_powers(self);
    self->low--;
    self->steps++;
    self->low_is_zero = true;
}

static double place(const axis *self, double value)
{
    double share = (value - self->low) / (self->high - self->low);
    return self->low_px + share * (self->high_px - self->low_px);
}

double axis_pixel(const axis *self, double value)
{
    return place(self, self->logarithmic ? fmax(log10(value), self->low) : value);
}

static double tick_value(const axis *self, int tick)
{
    return (round(self->low / self->step) + tick) * self->step;
}

double axis_tick_pixel(const axis *self, int tick)
{
    return place(self, tick_value(self, tick));
}

char *axis_label(const axis *self, int tick)
{
    if (self->logarithmic)
        return g_strdup_printf("%.7g",
                               tick || !self->low_is_zero ? pow(10, tick_value(self, tick)) : 0);
    int decimals = MAX(0, (int)-floor(log10(self->step)));
    if (decimals > 6 || self->step >= 1e7)
        return g_strdup_printf("%.10g", tick_value(self, tick));
    return g_strdup_printf("%.*f", decimals, tick_value(self, tick));
}

double axis_label_width(const axis *self)
{
    double widest = 0;
    for (int tick = 0; tick <= self->steps; tick++) {
        g_autofree char *label = axis_label(self, tick);
        widest = fmax(widest, svg_text_width(font, label));
    }
    return widest;
}

void axis_draw_below(const axis *self, svg *picture, double level, const char *caption)
{
    for (int tick = 0; tick <= self->steps; tick++) {
        double x = axis_tick_pixel(self, tick);
        g_autofree char *label = axis_label(self, tick);
        svg_line(picture, (svg_point){.x = x, .y = level}, (svg_point){.x = x, .y = level + 5},
                 SVG_MUTED, 1);
        svg_text(picture, (svg_point){.x = x, .y = level + 16}, font, label);
    }
    svg_text(picture, (svg_point){.x = (self->low_px + self->high_px) / 2, .y = level + 36}, font,
             caption);
}

time_unit axis_time_unit(double span_s)
{
    static const time_unit units[] = {{"days", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (span_s >= (units[i].seconds > 1 ? 4 : 1) * units[i].seconds)
            return units[i];
    return (time_unit){.name = "ms", .seconds = 0.001};
}
