/* The frame of a chart that has a named lane for each machine, over one axis from 0. */
#pragma once

#include "draw/axis.h"
#include "draw/canvas.h"

typedef struct {
    canvas canvas;
    const legend *key; /* may be NULL */
    const char *const *names;
    size_t count;
    double tallest; /* a lane's height, unless there are many */
    double end;
    const char *caption; /* NULL for no axis; then `footer` is left free below the lanes */
    double footer;
    bool whole; /* the axis counts things */
} lanes_layout;

typedef struct {
    svg *picture; /* for svg_end */
    axis x;
    double top, pitch;
    double height; /* of a lane */
} lanes;

lanes lanes_begin(lanes_layout layout);

static inline double lanes_top(const lanes *self, size_t lane)
{
    return self->top + self->pitch * (double)lane;
}

static inline double lanes_middle(const lanes *self, size_t lane)
{
    return lanes_top(self, lane) + self->height / 2;
}
