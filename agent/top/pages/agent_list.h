/* The pool page's agents. Each function takes them as an array of AgentStatus. */
#pragma once

#include "top/polling/pool_snapshot.h"
#include "top/screen/scrolling_list.h"

/* Draws how many agents are at each level, and how busy their slots are. */
void agents_draw_summary(const GPtrArray *agents, int row);

/* For a pool too large for the table, the map has a mark for each agent. agents_map_rows says how
 * many rows the map needs. */
int agents_map_rows(const GPtrArray *agents);
void agents_draw_map(const GPtrArray *agents, int row, int selected);

/* The width of the table's history. */
int agents_trend_columns(const GPtrArray *agents);

/* Draws the headings, and below them the list's window. */
void agents_draw_table(const GPtrArray *agents, const Answer *pool, int span, int row,
                       const list *window, bool focused);
