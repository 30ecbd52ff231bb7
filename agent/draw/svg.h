/* A picture in SVG. It can be saved as a file or placed inside an HTML page, and follows the
 * reader's choice of light or dark. Text stays text, whatever bytes it holds.
 * Lengths are pixels, from the top left corner. */
#pragma once

#include <stddef.h>

typedef struct svg svg;

typedef struct {
    double x, y;
} svg_point;

typedef enum {
    SVG_INK,   /* text */
    SVG_MUTED, /* lesser text, axes */
    SVG_FAINT, /* grid lines, empty tracks */
    SVG_BLUE,
    SVG_ORANGE,
    SVG_GREEN,
    SVG_RED,
    SVG_PURPLE,
    SVG_CYAN,
    SVG_PINK,
    SVG_OLIVE,
    SVG_BROWN,
    SVG_COLOUR_COUNT,
} svg_colour;

typedef enum {
    SVG_START,
    SVG_MIDDLE,
    SVG_END,
} svg_anchor;

typedef struct {
    double size;
    svg_colour colour;
    svg_anchor anchor;
    enum {
        SVG_PLAIN,
        SVG_BOLD,
        SVG_UPWARDS,
    } manner;
} svg_font;

/* The colour for the nth of several things to tell apart. They repeat after nine. */
svg_colour svg_series_colour(size_t index);

/* `title` names the picture to screen readers, and is not drawn. */
svg *svg_new(double width, double height, const char *title);

void svg_line(svg *self, svg_point from, svg_point to, svg_colour colour, double width);
void svg_polyline(svg *self, const svg_point *points, size_t count, svg_colour colour,
                  double width);

/* Filled shapes. `tooltip` may be NULL. */
void svg_rect(svg *self, svg_point corner, double width, double height, svg_colour colour,
              const char *tooltip);
void svg_dot(svg *self, svg_point centre, double radius, svg_colour colour, const char *tooltip);

/* `path` is in SVG's own notation. An empty one draws nothing. */
void svg_fill(svg *self, const char *path, svg_colour colour, double opacity, const char *tooltip);
void svg_stroke(svg *self, const char *path, svg_colour colour, double opacity, double width);

typedef enum {
    SVG_CROSS,
    SVG_DIAMOND,
} svg_symbol;

/* Small signs, with a rim that sets them off from what is under them. */
void svg_symbols(svg *self, const svg_point *centres, size_t count, svg_symbol symbol,
                 svg_colour colour);

/* `at` is level with the middle of the letters. */
void svg_text(svg *self, svg_point at, svg_font font, const char *text);

/* An estimate that errs on the wide side: the reader's fonts are unknown. */
double svg_text_width(svg_font font, const char *text);

/* The text, with its middle left out if it is wider than `width`. For g_free. */
char *svg_text_within(svg_font font, const char *text, double width);

/* Frees the picture and returns its <svg> element, for g_free. */
char *svg_end(svg *self);
