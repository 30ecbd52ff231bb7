#include "draw/lane_chart.h"

#include <math.h>

#define EASY_HEIGHT 480 /* lanes get thinner to stay within this, */
#define LEAST_PITCH 12  /* but no thinner than their names */
#define TICK_SPACING 64
#define HEADER 16
#define GAP 8

static svg_font name_font(double pitch)
{
    return (svg_font){
        .size = pitch < 16 ? 10 : 12, .colour = SVG_INK, .anchor = SVG_END, .manner = SVG_PLAIN};
}

static double names_width(const lanes_layout *layout, svg_font font)
{
    double widest = 0;
    for (size_t i = 0; i < layout->count; i++)
        widest = fmax(widest, svg_text_width(font, layout->names[i]));
    return fmin(widest + 1, layout->canvas.width / 5);
}

static void draw_tracks(const lanes *self, const lanes_layout *layout, double name_width)
{
    g_autoptr(GString) tracks = g_string_new(NULL);
    svg_font font = name_font(self->pitch);
    for (size_t i = 0; i < layout->count; i++) {
        g_autofree char *name = svg_text_within(font, layout->names[i], name_width);
        svg_text(self->picture, (svg_point){.x = self->x.low_px - GAP, .y = lanes_middle(self, i)},
                 font, name);
        g_string_append_printf(tracks, "M%g %gH%g", self->x.low_px, lanes_middle(self, i),
                               self->x.high_px);
    }
    svg_stroke(self->picture, tracks->str, SVG_FAINT, 0.6, self->height);
}

/* A tall chart does not fit a screen, so its scale is at both ends. */
static void draw_header(const lanes *self)
{
    for (int tick = 0; tick <= self->x.steps; tick++) {
        g_autofree char *label = axis_label(&self->x, tick);
        svg_text(
            self->picture, (svg_point){.x = axis_tick_pixel(&self->x, tick), .y = self->top - 12},
            (svg_font){.size = 12, .colour = SVG_MUTED, .anchor = SVG_MIDDLE, .manner = SVG_PLAIN},
            label);
    }
}

lanes lanes_begin(lanes_layout layout)
{
    double count = (double)layout.count, margin = canvas_margin(layout.canvas);
    lanes self = {.pitch = floor(fmax(LEAST_PITCH, fmin(layout.tallest, EASY_HEIGHT / count)))};
    self.height = self.pitch - 2 * ceil(self.pitch / 16);
    double name_width = names_width(&layout, name_font(self.pitch));
    self.x = (axis){.high = layout.end,
                    .low_px = round(margin + name_width + GAP),
                    .high_px = layout.canvas.width - margin - 2 * GAP};
    double steps = fmax(layout.whole ? 4 : 6, (self.x.high_px - self.x.low_px) / TICK_SPACING);
    axis_divide(&self.x, (int)(layout.whole ? fmax(1, fmin(steps, layout.end)) : steps));

    double header = layout.caption && self.pitch * count > EASY_HEIGHT ? HEADER : 0;
    double footer = layout.caption ? AXIS_HEIGHT : layout.footer;
    self.picture =
        canvas_begin(layout.canvas, layout.key, header + self.pitch * count + footer, &self.top);
    self.top += header;
    draw_tracks(&self, &layout, name_width);
    if (header > 0)
        draw_header(&self);
    if (layout.caption)
        axis_draw_below(&self.x, self.picture, lanes_top(&self, layout.count), layout.caption);
    return self;
}
