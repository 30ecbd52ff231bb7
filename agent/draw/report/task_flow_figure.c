/* Who sent work to whom. Each runner has a lane: a bar cut up by giver, or a row of a matrix when
 * the givers are too many to tell apart by colour. */
#include "draw/heat_map.h"
#include "draw/report/html_fragments.h"
#include "draw/report/report_internal.h"

#include <math.h>

#define MOST_COLOURS 8
#define LEAST_COLUMN_WIDTH 13
#define LABEL_HEIGHT 52

typedef struct {
    const report_agent *agent;
    double given;
} flow_source;

static double flow(const report_agent *from, const report_agent *to)
{
    return (double)GPOINTER_TO_SIZE(
        g_hash_table_lookup(to->received, GUINT_TO_POINTER(from->index)));
}

static int most_first(const void *left, const void *right)
{
    double a = ((const flow_source *)left)->given, b = ((const flow_source *)right)->given;
    return (a < b) - (a > b);
}

static int in_order(const void *left, const void *right)
{
    uint32_t a = ((const flow_source *)left)->agent->index,
             b = ((const flow_source *)right)->agent->index;
    return (a > b) - (a < b);
}

static GArray *list_givers(const report_data *self, const shown_agents *runners)
{
    GArray *givers = g_array_new(FALSE, FALSE, sizeof(flow_source));
    for (uint32_t i = 0; i < self->report_agents->len; i++) {
        flow_source each = {.agent = report_agent_at(self, i), .given = 0};
        for (size_t lane = 0; lane < runners->count; lane++)
            each.given += flow(each.agent, runners->report_agents[lane]);
        if (each.given > 0)
            g_array_append_val(givers, each);
    }
    g_array_sort(givers, most_first);
    return givers;
}

/* While there are colours for all agents, each has the same colour here as in the plot of VQL. */
static svg_colour colour_of(const report_data *self, const GArray *givers, guint rank)
{
    uint32_t index = g_array_index(givers, flow_source, rank).agent->index;
    return svg_series_colour(self->report_agents->len <= MOST_COLOURS ? index : rank);
}

static void draw_bar(const report_data *self, const lanes *frame, size_t lane,
                     const report_agent *runner, const GArray *givers)
{
    double sum = 0;
    for (guint i = 0; i < givers->len; i++) {
        const report_agent *from = g_array_index(givers, flow_source, i).agent;
        double left = axis_pixel(&frame->x, sum), count = flow(from, runner);
        sum += count;
        g_autofree char *tooltip = g_strdup_printf("%.0f from %.40s", count, from->name);
        if (count > 0)
            svg_rect(frame->picture, (svg_point){.x = left, .y = lanes_top(frame, lane)},
                     fmax(1, axis_pixel(&frame->x, sum) - left), frame->height,
                     colour_of(self, givers, i), tooltip);
    }
}

static char *draw_bars(const report_data *self, canvas surface, const shown_agents *runners,
                       const GArray *givers)
{
    g_autoptr(legend) key = legend_new();
    for (guint i = 0; i < givers->len; i++) {
        const flow_source *each = &g_array_index(givers, flow_source, i);
        g_autofree char *count = html_count((uint64_t)each->given);
        g_autofree char *name = g_strdup_printf("%s from %s", count, each->agent->name);
        legend_add(key, name, LEGEND_BOX, colour_of(self, givers, i), 1);
    }
    double most = 0;
    for (size_t lane = 0; lane < runners->count; lane++) {
        double sum = 0;
        for (guint i = 0; i < givers->len; i++)
            sum += flow(g_array_index(givers, flow_source, i).agent, runners->report_agents[lane]);
        most = fmax(most, sum);
    }
    lanes frame = lanes_begin((lanes_layout){.canvas = surface,
                                             .key = key,
                                             .names = runners->names,
                                             .count = runners->count,
                                             .tallest = 26,
                                             .end = most,
                                             .caption = "Tasks that the agent was given",
                                             .whole = true});
    for (size_t lane = 0; lane < runners->count; lane++)
        draw_bar(self, &frame, lane, runners->report_agents[lane], givers);
    return svg_end(frame.picture);
}

static heat *choose_shades(const shown_agents *runners, const GArray *givers)
{
    double most = 1;
    for (guint i = 0; i < givers->len; i++)
        for (size_t lane = 0; lane < runners->count; lane++)
            most = fmax(most, flow(g_array_index(givers, flow_source, i).agent,
                                   runners->report_agents[lane]));
    return heat_new(1, most, SVG_BLUE);
}

static void draw_column(const lanes *frame, heat *shades, const shown_agents *runners,
                        const report_agent *from, double left, double width)
{
    static const svg_font font = {
        .size = 10, .colour = SVG_INK, .anchor = SVG_END, .manner = SVG_UPWARDS};
    for (size_t lane = 0; lane < runners->count; lane++)
        heat_cell(shades, left + 1, left + width - 1, lanes_middle(frame, lane),
                  flow(from, runners->report_agents[lane]));
    g_autofree char *name = svg_text_within(font, from->name, LABEL_HEIGHT - 8);
    svg_text(frame->picture,
             (svg_point){.x = left + width / 2, .y = lanes_top(frame, runners->count) + 4}, font,
             name);
}

static char *draw_matrix(canvas surface, const shown_agents *runners, GArray *givers)
{
    heat *shades = choose_shades(runners, givers);
    g_autoptr(legend) key = legend_new();
    heat_explain(shades, key, "");
    lanes frame = lanes_begin((lanes_layout){.canvas = surface,
                                             .key = key,
                                             .names = runners->names,
                                             .count = runners->count,
                                             .tallest = 18,
                                             .end = 1,
                                             .footer = LABEL_HEIGHT + 16});
    double left = frame.x.low_px, width = frame.x.high_px - left;
    guint all = givers->len, count = MIN(all, (guint)(width / LEAST_COLUMN_WIDTH));
    g_array_sort(g_array_set_size(givers, count), in_order);
    for (guint i = 0; i < count; i++)
        draw_column(&frame, shades, runners, g_array_index(givers, flow_source, i).agent,
                    left + width * i / count, width / count);
    heat_end(shades, &frame);
    g_autofree char *caption =
        count < all ? g_strdup_printf("Tasks from the top %u of %u givers", count, all)
                    : g_strdup("Tasks from each giver");
    svg_text(frame.picture,
             (svg_point){.x = left + width / 2,
                         .y = lanes_top(&frame, runners->count) + LABEL_HEIGHT + 6},
             (svg_font){.size = 12, .colour = SVG_MUTED, .anchor = SVG_MIDDLE, .manner = SVG_PLAIN},
             caption);
    return svg_end(frame.picture);
}

char *flows_draw(const report_data *self, canvas surface)
{
    shown_agents runners = shown_agents_of(self);
    g_autoptr(GArray) givers = list_givers(self, &runners);
    if (!givers->len)
        return NULL;
    return givers->len <= MOST_COLOURS ? draw_bars(self, surface, &runners, givers)
                                       : draw_matrix(surface, &runners, givers);
}
