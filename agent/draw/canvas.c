#include "draw/canvas.h"

#define TITLE_HEIGHT 28
#define GAP 12

static const svg_font title_font = {
    .size = 16, .colour = SVG_INK, .anchor = SVG_START, .manner = SVG_BOLD};

svg *canvas_begin(canvas self, const legend *key, double body_height, double *top)
{
    double margin = canvas_margin(self), inner = self.width - 2 * margin;
    svg_point corner = {.x = margin, .y = margin + (self.bare ? 0 : TITLE_HEIGHT)};
    *top = corner.y + (key ? legend_draw(key, NULL, corner, inner) : 0) + GAP;
    svg *picture = svg_new(self.width, *top + body_height + margin / 2, self.title);
    if (!self.bare)
        svg_text(picture, (svg_point){.x = margin, .y = margin + 8}, title_font, self.title);
    if (key)
        legend_draw(key, picture, corner, inner);
    return picture;
}
