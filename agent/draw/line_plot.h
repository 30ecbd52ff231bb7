/* A line plot of one or more series, drawn as SVG. */
#pragma once

#include "draw/canvas.h"

#include <stdbool.h>

typedef struct plot plot;

typedef struct {
    const char *label; /* "Mean response" */
    const char *unit;  /* "s", or NULL for a plain number */
    bool from_zero;    /* include 0, wherever the data lie */
    double until;      /* if positive, x runs from 0 to exactly this */
    bool logarithmic;  /* the lowest tick of such a y axis stands for 0 */
} plot_axis;

/* All strings are copied. */
plot *plot_new(const char *title, plot_axis x, plot_axis y);

/* Like plot_new, but on a canvas that may have another width, or be bare. */
plot *plot_new_on(canvas surface, plot_axis x, plot_axis y);

/* Begins a series. A plot has a legend if it has two or more series, or if it is bare. */
void plot_series(plot *self, const char *name);

/* Extends the latest series. A positive `error` draws a bar that far above and below the point.
 * A point that is not finite leaves a gap. */
void plot_point(plot *self, double x, double y, double error);

/* Frees the plot and returns its <svg> element, for g_free. */
char *plot_end(plot *self);
