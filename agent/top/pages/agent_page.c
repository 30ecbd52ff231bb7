/* One agent: its VQL over time, and what `shoal explain` says of it. */
#include "cli/explain/explanation.h"
#include "top/pages/load_trend.h"
#include "top/pages/page_stack.h"

#define PROSE_COLUMNS 100

typedef struct {
    page page;
    list lines;
    int span;
} agent_page;

static void draw_explanation(agent_page *self, int row)
{
    const pool_snapshot *latest = self->page.snapshot;
    g_autofree char *text = explanation_text(latest->inspected, latest->pool,
                                             (size_t)CLAMP(COLS - 2, 1, PROSE_COLUMNS));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    list_fit_window(&self->lines, (int)g_strv_length(lines), page_end() - row - 1);
    row_writer line = row_writer_at(row);
    list_tell(&self->lines, &line);
    for (int i = self->lines.top; i < list_end(&self->lines); i++) {
        bool heading = g_str_has_prefix(lines[i], "VECTOR ") || g_str_has_prefix(lines[i], "PEER ");
        line = row_writer_at(++row);
        row_writer_write(&line, heading ? INK_HEADING : INK_PLAIN, "%s", lines[i]);
    }
}

static void draw(page *base)
{
    agent_page *self = (agent_page *)base;
    int chart_rows = CLAMP(LINES / 4, 4, 12);
    const LoadTrend *trend =
        base->snapshot ? trend_of(base->snapshot->inspected, base->query.agent) : NULL;
    trend_ask(&base->query, self->span,
              trend_draw_chart(trend, self->span, PAGE_TOP + 1, chart_rows));
    if (base->snapshot)
        draw_explanation(self, PAGE_TOP + 1 + chart_rows);
}

static page *press(page *base, int key)
{
    agent_page *self = (agent_page *)base;
    self->span += key == 't';
    list_scroll(&self->lines, key);
    return NULL;
}

page *agent_page_new(const Member *agent, int span)
{
    static const page_type type = {.draw = draw, .press = press};
    static const char *const keys[] = {"t", "time span", NULL};
    agent_page *self = page_new(sizeof *self, &type, g_strconcat("agent ", agent->name, NULL));
    self->page.keys = keys;
    self->page.query.topic = ABOUT_AGENT;
    self->page.query.agent = agent->id;
    self->span = span;
    return &self->page;
}
