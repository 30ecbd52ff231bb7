#include "draw/heat_map.h"

#include <math.h>

#define MOST_STEPS 6

struct heat {
    svg_colour colour;
    int steps;
    double limits[MOST_STEPS];
    GString *paths[MOST_STEPS];

    /* Neighbouring cells of one shade are drawn as one stroke. These fields describe the stroke
     * that may still grow. */
    int step; /* negative if there is none */
    double left, right, middle;
};

/* ..., 0.3, 1, 3, 10, ... */
static double rung_value(int rung)
{
    return pow(10, floor(rung / 2.0)) * (rung % 2 ? 3 : 1);
}

static int rung_above(double value)
{
    int rung = 2 * (int)floor(log10(value));
    while (rung_value(rung) < value)
        rung++;
    return rung;
}

/* One heavy agent must not hide how the rest differ, so it is the top steps that widen. */
heat *heat_new(double low, double high, svg_colour colour)
{
    int top = rung_above(high), rung = rung_above(fmin(low, high));
    heat *self = g_new(heat, 1);
    *self = (heat){.colour = colour, .steps = MIN(MOST_STEPS, top - rung + 1), .step = -1};
    for (int i = 0; i < self->steps; i++) {
        int left = self->steps - 1 - i;
        self->limits[i] = rung_value(rung);
        self->paths[i] = g_string_new(NULL);
        rung += left == 1 || left == 2 ? (top - rung) / left : 1;
    }
    return self;
}

static double opacity_of(const heat *self, int step)
{
    return pow((step + 1.0) / self->steps, 1.2);
}

void heat_explain(const heat *self, legend *key, const char *unit)
{
    for (int i = 0; i < self->steps; i++) {
        g_autofree char *name = g_strdup_printf("≤ %.7g%s", self->limits[i], unit);
        legend_add(key, name, LEGEND_BOX, self->colour, opacity_of(self, i));
    }
}

static void flush(heat *self)
{
    if (self->step >= 0)
        g_string_append_printf(self->paths[self->step], "M%g %gh%g", self->left, self->middle,
                               self->right - self->left);
    self->step = -1;
}

void heat_cell(heat *self, double left, double right, double middle, double value)
{
    if (!(value > 0))
        return;
    int step = 0;
    while (step < self->steps - 1 && value > self->limits[step])
        step++;
    if (step != self->step || middle != self->middle || round(left) != self->right) {
        flush(self);
        self->left = round(left);
    }
    self->step = step;
    self->right = round(right);
    self->middle = middle;
}

void heat_end(heat *self, const lanes *frame)
{
    flush(self);
    for (int i = 0; i < self->steps; i++) {
        svg_stroke(frame->picture, self->paths[i]->str, self->colour, opacity_of(self, i),
                   frame->height);
        g_string_free(self->paths[i], TRUE);
    }
    g_free(self);
}
