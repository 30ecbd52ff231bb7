#include "draw/canvas.h"

#define TITLE_HEIGHT 28
#define GAP 12

static const svg_font title_font = {16, SVG_INK, SVG_START, SVG_BOLD};

svg *canvas_begin(canvas self, const legend *key, double body_height, double *top)
{
    double margin = canvas_margin(self), inner = self.width - 2 * margin;
    svg_point corner = {margin, margin + (self.bare ? 0 : TITLE_HEIGHT)};
    *top = corner.y + (key ? legend_draw(key, NULL, corner, inner) : 0) + GAP;
    svg *picture = svg_new(self.width, *top + body_height + margin / 2, self.title);
    if (!self.bare)
        svg_text(picture, (svg_point){margin, margin + 8}, title_font, self.title);
    if (key)
        legend_draw(key, picture, corner, inner);
    return picture;
}
