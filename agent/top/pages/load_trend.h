/* An agent's VQL over time, as a line of one row or as a chart. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/row_writer.h"

/* Time spans are numbered from 0, the shortest. Numbers past the longest wrap round. */
const char *span_name(int span);

/* Sets the query to ask for one step for each column, over the span. */
void trend_ask(query *asked, int span, int columns);

/* NULL if the answer has no trend for this agent. */
const LoadTrend *trend_of(const Answer *answer, uint64_t agent);
double trend_peak_s(const LoadTrend *self);

/* One agent may hold a whole sweep while the rest hold a task each, so the agents share a
 * logarithmic scale. The scale ends at a round time. */
typedef struct {
    double top_s;
    const char *name;
} vql_scale;

vql_scale vql_scale_for(double most_s);
double vql_share(vql_scale scale, double vql_s);

ink level_ink(Level level);

/* Draws the trend as far as the end of the row. The trend may be NULL. */
void trend_draw_line(const LoadTrend *self, row_writer *line, vql_scale scale);

/* Draws the trend across the screen, on a linear scale with labelled axes. Returns how many columns
 * it plots. */
int trend_draw_chart(const LoadTrend *self, int span, int row, int rows);
