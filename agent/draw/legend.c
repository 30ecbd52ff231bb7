#include "draw/legend.h"

#define ROW_HEIGHT 20
#define SIGN_WIDTH 14
#define GAP 6

static const svg_font font = {
    .size = 12, .colour = SVG_INK, .anchor = SVG_START, .manner = SVG_PLAIN};

typedef struct {
    char *name;
    legend_sign sign;
    svg_colour colour;
    double opacity;
} legend_entry;

struct legend {
    GArray *entries;
};

static void legend_entry_clear(void *data)
{
    g_free(((legend_entry *)data)->name);
}

legend *legend_new(void)
{
    legend *self = g_new(legend, 1);
    self->entries = g_array_new(FALSE, FALSE, sizeof(legend_entry));
    g_array_set_clear_func(self->entries, legend_entry_clear);
    return self;
}

void legend_destroy(legend *self)
{
    if (self)
        g_array_unref(self->entries);
    g_free(self);
}

void legend_add(legend *self, const char *name, legend_sign sign, svg_colour colour, double opacity)
{
    legend_entry added = {.name = svg_text_within(font, name, 280),
                          .sign = sign,
                          .colour = colour,
                          .opacity = opacity};
    g_array_append_val(self->entries, added);
}

static void draw_entry(const legend_entry *self, svg *picture, svg_point at)
{
    g_autofree char *path = g_strdup_printf("M%.0f %.0fh%d", at.x, at.y, SIGN_WIDTH);
    if (self->sign == LEGEND_LINE || self->sign == LEGEND_BOX)
        svg_stroke(picture, path, self->colour, self->opacity, self->sign == LEGEND_BOX ? 10 : 3);
    else
        svg_symbols(picture, &(svg_point){.x = at.x + SIGN_WIDTH / 2.0, .y = at.y}, 1,
                    self->sign == LEGEND_CROSS ? SVG_CROSS : SVG_DIAMOND, self->colour);
    svg_text(picture, (svg_point){.x = at.x + SIGN_WIDTH + GAP, .y = at.y}, font, self->name);
}

double legend_draw(const legend *self, svg *picture, svg_point corner, double width)
{
    double used = 0, height = 0;
    for (guint i = 0; i < self->entries->len; i++) {
        const legend_entry *each = &g_array_index(self->entries, legend_entry, i);
        double needed = SIGN_WIDTH + GAP + svg_text_width(font, each->name);
        if (i == 0 || used + needed > width) {
            used = 0;
            height += ROW_HEIGHT;
        }
        if (picture)
            draw_entry(
                each, picture,
                (svg_point){.x = corner.x + used, .y = corner.y + height - ROW_HEIGHT / 2.0});
        used += needed + 2 * GAP;
    }
    return height;
}
