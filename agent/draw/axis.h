/* A scale with round ticks, for plots and charts. */
#pragma once

#include "draw/svg.h"

#include <stdbool.h>

typedef struct {
    double low, high;
    double low_px, high_px;
    double step;
    int steps;
    bool logarithmic; /* if so, `low`, `high` and `step` are exponents of ten */
    bool low_is_zero; /* on a logarithmic axis, `low` stands for 0 */
} axis;

/* Both set the ticks. axis_round widens the range to whole steps; axis_divide keeps a range that
 * starts at 0. */
void axis_round(axis *self, int most_steps);
void axis_divide(axis *self, int most_steps);

/* `low` and `high` are the least and greatest positive values. axis_round_to_powers adds a tick for
 * 0. */
void axis_cover_powers(axis *self);
void axis_round_to_powers(axis *self);

double axis_pixel(const axis *self, double value);

/* Ticks count from 0 to `steps`. A label is for g_free. */
double axis_tick_pixel(const axis *self, int tick);
char *axis_label(const axis *self, int tick);
double axis_label_width(const axis *self);

#define AXIS_HEIGHT 48

/* Draws the ticks, their labels and the caption, within AXIS_HEIGHT below `level`. */
void axis_draw_below(const axis *self, svg *picture, double level, const char *caption);

typedef struct {
    const char *name;
    double seconds;
} time_unit;

/* The unit in which a span of this length reads best. */
time_unit axis_time_unit(double span_s);
