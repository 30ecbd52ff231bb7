#include "draw/gantt.h"

#include "draw/lane_chart.h"

struct gantt {
    lanes frame;
    size_t *bar_counts;
};

gantt *gantt_new(const char *title, const char *const *names, double end, const char *unit)
{
    size_t count = g_strv_length((char **)names);
    gantt *self = g_new(gantt, 1);
    self->frame =
        lanes_begin((lanes_layout){.canvas = {.title = title, .width = 880, .bare = false},
                                   .names = names,
                                   .count = count,
                                   .tallest = 20,
                                   .end = end,
                                   .caption = unit});
    self->bar_counts = g_new0(size_t, count + 1);
    return self;
}

void gantt_bar(gantt *self, size_t lane, double start, double finish, const char *tooltip)
{
    const lanes *frame = &self->frame;
    svg_point corner = {.x = axis_pixel(&frame->x, start), .y = lanes_top(frame, lane)};
    svg_rect(frame->picture, corner, axis_pixel(&frame->x, finish) - corner.x, frame->height,
             self->bar_counts[lane]++ % 2 ? SVG_ORANGE : SVG_BLUE, tooltip);
}

char *gantt_end(gantt *self)
{
    char *drawn = svg_end(self->frame.picture);
    g_free(self->bar_counts);
    g_free(self);
    return drawn;
}
