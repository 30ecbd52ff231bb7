#include "draw/gantt.h"

#include "draw/svg.h"

#include <glib.h>

#define TRACK_WIDTH 760
#define LANE_HEIGHT 20
#define BAR_HEIGHT 15
#define TOP 44
#define BOTTOM 52
#define MARGIN 14
#define RIGHT 50
#define DIVISIONS 4

static const svg_font title_font = {15, SVG_INK, SVG_START, SVG_BOLD};
static const svg_font lane_font = {12, SVG_INK, SVG_END, SVG_PLAIN};
static const svg_font axis_font = {12, SVG_MUTED, SVG_MIDDLE, SVG_PLAIN};

struct gantt {
    svg *picture;
    double left;
    double end;
    size_t *bar_counts;
};

static double lane_top(size_t lane)
{
    return TOP + LANE_HEIGHT * (double)lane;
}

/* Even divisions, so that the last one names the end itself. */
static void draw_axis(gantt *self, double bottom, const char *unit)
{
    for (int i = 0; i <= DIVISIONS; i++) {
        double x = self->left + (double)TRACK_WIDTH * i / DIVISIONS;
        g_autofree char *label = g_strdup_printf("%.8g", self->end * i / DIVISIONS);
        svg_line(self->picture, (svg_point){x, bottom}, (svg_point){x, bottom + 5}, SVG_MUTED, 1);
        svg_text(self->picture, (svg_point){x, bottom + 15}, axis_font, label);
    }
    svg_text(self->picture, (svg_point){self->left + TRACK_WIDTH / 2.0, bottom + 35}, axis_font,
             unit);
}

gantt *gantt_new(const char *title, const char *const *lanes, double end, const char *unit)
{
    size_t count = 0;
    double widest = 0;
    for (; lanes[count]; count++)
        widest = MAX(widest, svg_text_width(lane_font, lanes[count]));
    gantt *self = g_new(gantt, 1);
    *self = (gantt){NULL, widest + 2 * MARGIN, end > 0 ? end : 1, g_new0(size_t, count + 1)};
    self->picture = svg_new(self->left + TRACK_WIDTH + RIGHT, lane_top(count) + BOTTOM, title);
    svg_text(self->picture, (svg_point){MARGIN, TOP / 2.0}, title_font, title);
    for (size_t lane = 0; lane < count; lane++) {
        svg_point corner = {self->left, lane_top(lane)};
        svg_rect(self->picture, corner, TRACK_WIDTH, BAR_HEIGHT, SVG_FAINT, NULL);
        svg_text(self->picture, (svg_point){corner.x - MARGIN / 2.0, corner.y + BAR_HEIGHT / 2.0},
                 lane_font, lanes[lane]);
    }
    draw_axis(self, lane_top(count), unit);
    return self;
}

void gantt_bar(gantt *self, size_t lane, double start, double finish, const char *tooltip)
{
    svg_point corner = {self->left + start / self->end * TRACK_WIDTH, lane_top(lane)};
    svg_rect(self->picture, corner, (finish - start) / self->end * TRACK_WIDTH, BAR_HEIGHT,
             self->bar_counts[lane]++ % 2 ? SVG_ORANGE : SVG_BLUE, tooltip);
}

char *gantt_end(gantt *self)
{
    char *drawn = svg_end(self->picture);
    g_free(self->bar_counts);
    g_free(self);
    return drawn;
}
