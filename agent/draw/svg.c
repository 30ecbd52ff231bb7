#include "draw/svg.h"

#include "draw/text_format.h"

#include <glib.h>

struct svg {
    GString *markup;
};

static const struct {
    const char *light, *dark;
} palette[SVG_COLOUR_COUNT] = {
    [SVG_INK] = {"#1f2430", "#e6e9ef"},    [SVG_MUTED] = {"#5f6877", "#9ba4b4"},
    [SVG_FAINT] = {"#e4e7ec", "#2b313b"},  [SVG_BLUE] = {"#2667c9", "#6aa5ff"},
    [SVG_ORANGE] = {"#dd7a0b", "#ffab4a"}, [SVG_GREEN] = {"#1c9160", "#4fcf97"},
    [SVG_RED] = {"#d23c42", "#ff7479"},    [SVG_PURPLE] = {"#8353c9", "#b892f5"},
    [SVG_CYAN] = {"#0f9bb3", "#4fd2e8"},   [SVG_PINK] = {"#d459a4", "#f593cd"},
    [SVG_OLIVE] = {"#8a9114", "#c6cd4d"},  [SVG_BROWN] = {"#8d5f3f", "#c99b7a"},
};

svg_colour svg_series_colour(size_t index)
{
    return (svg_colour)(SVG_BLUE + index % (SVG_COLOUR_COUNT - SVG_BLUE));
}

/* XML forbids control characters even when escaped, so they are spelled out first. */
static void put_text(svg *self, const char *text)
{
    g_autofree char *printable = text_printable(text, strlen(text));
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    g_string_append(self->markup, escaped);
}

static void put_title(svg *self, const char *title)
{
    g_string_append(self->markup, "<title>");
    put_text(self, title);
    g_string_append(self->markup, "</title>");
}

/* Inside a page these rules apply to the whole page, so each rule is confined to our class. */
static void put_theme(svg *self, gboolean dark)
{
    const char *paper = dark ? "#14171c" : "#fff";
    g_string_append_printf(self->markup, ".shoal-svg .paper{fill:%s}.shoal-svg .rim{stroke:%s}",
                           paper, paper);
    for (int i = 0; i < SVG_COLOUR_COUNT; i++)
        g_string_append_printf(self->markup, ".shoal-svg .c%d{color:%s}", i,
                               dark ? palette[i].dark : palette[i].light);
}

svg *svg_new(double width, double height, const char *title)
{
    svg *self = g_new(svg, 1);
    self->markup = g_string_new(NULL);
    g_string_printf(self->markup,
                    "<svg xmlns='http://www.w3.org/2000/svg' class='shoal-svg' role='img' "
                    "width='%g' height='%g' viewBox='0 0 %g %g' stroke-linejoin='round' "
                    "font-family='system-ui, Helvetica, Arial, sans-serif'>\n",
                    width, height, width, height);
    put_title(self, title);
    /* Only a picture with a parent, that is one inside a page, shrinks to fit. */
    g_string_append(self->markup, "\n<style>* .shoal-svg{max-width:100%;height:auto}\n");
    put_theme(self, FALSE);
    g_string_append(self->markup, "\n@media (prefers-color-scheme:dark){");
    put_theme(self, TRUE);
    g_string_append_printf(self->markup,
                           "}</style>\n<rect class='paper' width='%g' height='%g' rx='6'/>\n",
                           width, height);
    return self;
}

void svg_polyline(svg *self, const svg_point *points, size_t count, svg_colour colour, double width)
{
    g_string_append_printf(
        self->markup,
        "<polyline class='c%d' fill='none' stroke='currentColor' stroke-width='%g' points='",
        (int)colour, width);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(self->markup, "%s%.1f,%.1f", i ? " " : "", points[i].x, points[i].y);
    g_string_append(self->markup, "'/>\n");
}

void svg_line(svg *self, svg_point from, svg_point to, svg_colour colour, double width)
{
    svg_polyline(self, (svg_point[]){from, to}, 2, colour, width);
}

static void end_shape(svg *self, const char *element, svg_colour colour, const char *tooltip)
{
    g_string_append_printf(self->markup, " class='c%d' fill='currentColor'>", (int)colour);
    if (tooltip)
        put_title(self, tooltip);
    g_string_append_printf(self->markup, "</%s>\n", element);
}

void svg_rect(svg *self, svg_point corner, double width, double height, svg_colour colour,
              const char *tooltip)
{
    g_string_append_printf(self->markup, "<rect x='%.2f' y='%.2f' width='%.2f' height='%.2f'",
                           corner.x, corner.y, width, height);
    end_shape(self, "rect", colour, tooltip);
}

void svg_dot(svg *self, svg_point centre, double radius, svg_colour colour, const char *tooltip)
{
    g_string_append_printf(self->markup, "<circle cx='%.1f' cy='%.1f' r='%g'", centre.x, centre.y,
                           radius);
    end_shape(self, "circle", colour, tooltip);
}

void svg_fill(svg *self, const char *path, svg_colour colour, double opacity, const char *tooltip)
{
    if (!*path)
        return;
    g_string_append_printf(self->markup, "<path d='%s' opacity='%.2g'", path, opacity);
    end_shape(self, "path", colour, tooltip);
}

void svg_stroke(svg *self, const char *path, svg_colour colour, double opacity, double width)
{
    if (*path)
        g_string_append_printf(self->markup,
                               "<path d='%s' class='c%d' fill='none' stroke='currentColor' "
                               "opacity='%.2g' stroke-width='%.3g'/>\n",
                               path, (int)colour, opacity, width);
}

void svg_symbols(svg *self, const svg_point *centres, size_t count, svg_symbol symbol,
                 svg_colour colour)
{
    static const char *const outlines[] = {[SVG_CROSS] =
                                               "m0-2 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3-3-3 2-2z",
                                           [SVG_DIAMOND] = "m0-5 5 5-5 5-5-5z"};
    if (!count)
        return;
    g_string_append_printf(self->markup,
                           "<path class='c%d rim' fill='currentColor' stroke-width='2' "
                           "paint-order='stroke' d='",
                           (int)colour);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(self->markup, "M%.0f %.0f%s", centres[i].x, centres[i].y,
                               outlines[symbol]);
    g_string_append(self->markup, "'/>\n");
}

/* Not every renderer knows dominant-baseline; a shift of 0.35 em centres the letters in all. */
void svg_text(svg *self, svg_point at, svg_font font, const char *text)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    g_string_append_printf(self->markup,
                           "<text class='c%d' fill='currentColor' font-size='%g' text-anchor='%s' "
                           "y='%.1f' transform='translate(%.1f %.1f)%s'%s>",
                           (int)font.colour, font.size, anchors[font.anchor], 0.35 * font.size,
                           at.x, at.y, font.manner == SVG_UPWARDS ? " rotate(-90)" : "",
                           font.manner == SVG_BOLD ? " font-weight='600'" : "");
    put_text(self, text);
    g_string_append(self->markup, "</text>\n");
}

double svg_text_width(svg_font font, const char *text)
{
    g_autofree char *printable = text_printable(text, strlen(text));
    return 0.62 * font.size * (double)g_utf8_strlen(printable, -1);
}

/* Machines' names tend to differ at their ends. */
char *svg_text_within(svg_font font, const char *text, double width)
{
    g_autofree char *whole = text_printable(text, strlen(text));
    glong length = g_utf8_strlen(whole, -1);
    glong room = MAX(3, (glong)(width / svg_text_width(font, "x")));
    if (length <= room)
        return g_steal_pointer(&whole);
    g_autofree char *start = g_utf8_substring(whole, 0, (room - 1) / 2);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(whole, length - room / 2), NULL);
}

char *svg_end(svg *self)
{
    char *markup = g_string_free(g_string_append(self->markup, "</svg>\n"), FALSE);
    g_free(self);
    return markup;
}
