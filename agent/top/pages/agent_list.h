/* The pool page's agents. Each function takes them as an array of AgentStatus. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/scrolling_list.h"

/* How many are at each level, and how busy their slots are. */
void agents_draw_summary(const GPtrArray *agents, int row);

/* A mark for each, on so many rows, for a pool too large for the table. */
int agents_map_rows(const GPtrArray *agents);
void agents_draw_map(const GPtrArray *agents, int row, int selected);

/* The width of the table's history. */
int agents_trend_columns(const GPtrArray *agents);

/* The headings, and below them the list's window. */
void agents_draw_table(const GPtrArray *agents, const Answer *pool, int span, int row,
                       const list *window, bool focused);
