/* What a picture's colours and signs mean, flowed into rows. */
#pragma once

#include "draw/svg.h"

#include <glib.h>

typedef struct legend legend;

typedef enum {
    LEGEND_LINE,
    LEGEND_BOX,
    LEGEND_CROSS,
    LEGEND_DIAMOND,
} legend_sign;

legend *legend_new(void);
void legend_destroy(legend *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(legend, legend_destroy)

/* Copies the name. Only a box heeds the opacity. */
void legend_add(legend *self, const char *name, legend_sign sign, svg_colour colour,
                double opacity);

/* Returns the height that the legend takes. With a NULL picture, this only measures. */
double legend_draw(const legend *self, svg *picture, svg_point corner, double width);
