/* How a plot or a chart begins: its size, its title and its legend. */
#pragma once

#include "draw/legend.h"

#include <stdbool.h>

typedef struct {
    const char *title;
    double width;
    bool bare; /* for a page that has its own heading and margins: the title is not drawn */
} canvas;

static inline double canvas_margin(canvas self)
{
    return self.bare ? 2 : 18;
}

/* A picture with room for a body of `body_height`. Sets *top to where the body starts. `key` may be
 * NULL. */
svg *canvas_begin(canvas self, const legend *key, double body_height, double *top);
