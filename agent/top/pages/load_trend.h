/* An agent's VQL over time, as a line of one row or as a chart. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/row_writer.h"

/* Spans are counted from 0, the shortest, and go round. */
const char *span_name(int span);

/* Asks for a step a column over the span. */
void trend_ask(query *asked, int span, int columns);

/* NULL if the answer has none for that agent. */
const LoadTrend *trend_of(const Answer *answer, uint64_t agent);
double trend_peak_s(const LoadTrend *self);

/* One agent may hold a whole sweep while the rest hold a task each, so they share a logarithmic
 * scale. It ends at a round time. */
typedef struct {
    double top_s;
    const char *name;
} vql_scale;

vql_scale vql_scale_for(double most_s);
double vql_share(vql_scale scale, double vql_s);

ink level_ink(Level level);

/* To the end of the row. The trend may be NULL. */
void trend_draw_line(const LoadTrend *self, row_writer *line, vql_scale scale);

/* On a linear scale, with labelled axes, across the screen. Returns the columns that it plots. */
int trend_draw_chart(const LoadTrend *self, int span, int row, int rows);
