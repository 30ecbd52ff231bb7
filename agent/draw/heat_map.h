/* Cells in lanes, shaded by their values in a few logarithmic steps. */
#pragma once

#include "draw/lane_chart.h"

typedef struct heat heat;

/* The steps tell apart values from `low` to `high`, which are positive. */
heat *heat_new(double low, double high, svg_colour colour);

/* Adds the steps to the legend, with `unit` after each step's limit. */
void heat_explain(const heat *self, legend *key, const char *unit);

/* A value that is not positive leaves its cell empty. Give a lane's cells from left to right. */
void heat_cell(heat *self, double left, double right, double middle, double value);

/* Draws the cells, and frees the heat map. */
void heat_end(heat *self, const lanes *frame);
