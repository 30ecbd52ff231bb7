#include "top/pages/load_trend.h"

#include "draw/text_format.h"

#include <math.h>

/* Below this the scale is about linear, so that it can start at 0. */
#define KNEE_S 0.5

#define MOST_STEPS 500
#define AXIS_COLUMNS 9

static const struct {
    const char *name;
    int64_t length_us;
} spans[] = {
    {"1 min", MINUTE}, {"10 min", 10 * MINUTE}, {"1 h", 60 * MINUTE}, {"24 h", MINUTE * 60 * 24}};

const char *span_name(int span)
{
    return spans[(size_t)span % G_N_ELEMENTS(spans)].name;
}

void trend_ask(query *asked, int span, int columns)
{
    asked->steps = (uint64_t)CLAMP(columns, 1, MOST_STEPS);
    asked->step_us = spans[(size_t)span % G_N_ELEMENTS(spans)].length_us / MAX(columns, 1);
}

const LoadTrend *trend_of(const Answer *answer, uint64_t agent)
{
    for (size_t i = 0; i < answer->inspection->insight->n_trends; i++) {
        const LoadTrend *each = answer->inspection->insight->trends[i];
        if (each->agent == agent && each->levels.len == each->n_vql_s)
            return each;
    }
    return NULL;
}

double trend_peak_s(const LoadTrend *self)
{
    double peak_s = 0;
    for (size_t i = 0; self && i < self->n_vql_s; i++)
        peak_s = fmax(peak_s, self->vql_s[i]);
    return peak_s;
}

vql_scale vql_scale_for(double most_s)
{
    static const vql_scale scales[] = {{10, "10 s"},      {60, "1 min"},   {600, "10 min"},
                                       {3600, "1 h"},     {86400, "24 h"}, {864000, "10 d"},
                                       {31536000, "1 yr"}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(scales) && scales[i].top_s < most_s)
        i++;
    return scales[i];
}

double vql_share(vql_scale scale, double vql_s)
{
    return fmin(log1p(fmax(vql_s, 0) / KNEE_S) / log1p(scale.top_s / KNEE_S), 1);
}

ink level_ink(Level level)
{
    return level == LEVEL__LEVEL_HEAVY    ? INK_HEAVY
           : level == LEVEL__LEVEL_MIDDLE ? INK_MIDDLE
                                          : INK_LIGHT;
}

/* The steps end where the row ends. Moves the writer to the first step that fits, and returns that
 * step's index. */
static size_t align(const LoadTrend *self, row_writer *line)
{
    size_t shown = MIN(self->n_vql_s, (size_t)row_writer_room(line));
    line->column = line->end - (int)shown;
    return self->n_vql_s - shown;
}

static void draw_step(const LoadTrend *self, size_t step, row_writer *line, int eighths)
{
    ink ink = self->vql_s[step] > 0 ? level_ink(self->levels.data[step]) : INK_FAINT;
    row_writer_repeat(line, ink, terminal_glyphs()->heights[CLAMP(eighths, 0, 8)], 1);
}

/* The lowest height is for no load, and the highest would touch the row above. */
void trend_draw_line(const LoadTrend *self, row_writer *line, vql_scale scale)
{
    if (!self)
        return;
    for (size_t i = align(self, line); i < self->n_vql_s; i++)
        draw_step(self, i, line, 1 + (int)ceil(6 * vql_share(scale, self->vql_s[i])));
}

/* 1, 2 or 5 times a power of ten. */
static double round_up(double number)
{
    double power = pow(10, floor(log10(number)));
    return power * (number <= power ? 1 : number <= 2 * power ? 2 : number <= 5 * power ? 5 : 10);
}

static void draw_band(const LoadTrend *self, row_writer *line, double top_s, int band, int bands)
{
    if (!self)
        return;
    for (size_t i = align(self, line); i < self->n_vql_s; i++) {
        int eighths = (int)lround(8 * bands * fmin(fmax(self->vql_s[i], 0) / top_s, 1));
        draw_step(self, i, line, MAX(eighths, 1) - 8 * band);
    }
}

int trend_draw_chart(const LoadTrend *self, int span, int row, int rows)
{
    double top_s = round_up(CLAMP(trend_peak_s(self), 1, 1e12));
    int bands = rows - 1;
    for (int band = 0; band < bands; band++) {
        row_writer line = row_writer_at(row + bands - 1 - band);
        if (band == 0 || band == bands - 1)
            row_writer_write(&line, INK_FAINT, "%5.6g s", band ? top_s : 0);
        else if (band == bands / 2)
            row_writer_write(&line, INK_FAINT, "%7s", "VQL");
        line.column = AXIS_COLUMNS;
        row_writer_repeat(&line, INK_FAINT, terminal_glyphs()->axis, 1);
        draw_band(self, &line, top_s, band, bands);
    }
    row_writer labels = {
        .row = row + bands, .column = AXIS_COLUMNS + 1, .end = row_writer_at(0).end};
    int columns = row_writer_room(&labels);
    row_writer_write_last(&labels, INK_FAINT, "now");
    row_writer_write(&labels, INK_FAINT, "%s ago", span_name(span));
    return columns;
}
