#include "top/pages/agent_list.h"

#include "client/pool/agent_display.h"
#include "draw/text_format.h"
#include "top/pages/load_trend.h"

#include <math.h>

/* A level after the last Level, for an agent that is down, silent, away, or a guest. */
#define OUT 3

#define MOST_MAP_ROWS 4
#define MAP_GROUP 10

typedef struct {
    int name, load, slots, tno, ptu, vql, moved, bar, trend;
} agent_columns;

static int level_of(const AgentStatus *agent)
{
    if (!agent->with_load || !agent_slots(agent))
        return OUT;
    return g_str_equal(agent->level, "heavy")    ? LEVEL__LEVEL_HEAVY
           : g_str_equal(agent->level, "middle") ? LEVEL__LEVEL_MIDDLE
                                                 : LEVEL__LEVEL_LIGHT;
}

static ink ink_of(const AgentStatus *agent)
{
    return !agent->with_load        ? INK_BAD
           : level_of(agent) == OUT ? INK_FAINT
                                    : level_ink((Level)level_of(agent));
}

static const char *condition_of(const AgentStatus *agent)
{
    if (agent->with_load && (agent->member->leaving || !agent->member->capacity->cpus))
        return agent->member->leaving ? "leaving" : "guest";
    return agent_condition(agent);
}

void agents_draw_summary(const GPtrArray *agents, int row)
{
    static const char *const words[] = {"light", "middle", "heavy", "out"};
    uint32_t counts[OUT + 1] = {0}, slots = 0, running = 0, silent = 0;
    for (guint i = 0; i < agents->len; i++) {
        const AgentStatus *each = agents->pdata[i];
        counts[level_of(each)]++;
        silent += !each->with_load;
        slots += each->with_load ? agent_slots(each) : 0;
        running += each->with_load ? each->load->running : 0;
    }
    row_writer line = row_writer_at(row);
    row_writer_write(&line, INK_STRONG, "%u agent%s", agents->len, text_plural(agents->len));
    for (int level = 0; level <= OUT; level++) {
        if (!counts[level])
            continue;
        ink ink = level < OUT ? level_ink((Level)level) : silent ? INK_BAD : INK_FAINT;
        line.column += 2;
        row_writer_repeat(&line, ink, terminal_glyphs()->levels[level], 1);
        row_writer_write(&line, INK_PLAIN, " %u %s", counts[level], words[level]);
    }
    line.column += 2;
    if (row_writer_room(&line) >= 20)
        row_writer_write_last(&line, INK_PLAIN, "%u running, %u slot%s", running, slots,
                              text_plural(slots));
}

static int shares_of(int count, int share)
{
    return (count + share - 1) / share;
}

static int map_groups(void)
{
    return MAX((COLS - 1) / (MAP_GROUP + 1), 1);
}

int agents_map_rows(const GPtrArray *agents)
{
    return MIN(shares_of((int)agents->len, map_groups() * MAP_GROUP), MOST_MAP_ROWS);
}

void agents_draw_map(const GPtrArray *agents, int row, int selected)
{
    int rows = agents_map_rows(agents);
    int columns = MIN(shares_of((int)agents->len, rows * MAP_GROUP), map_groups()) * MAP_GROUP;
    for (int i = 0; i < MIN((int)agents->len, rows * columns); i++) {
        row_writer line = row_writer_at(row + i / columns);
        line.column += i % columns + i % columns / MAP_GROUP;
        row_writer_repeat(&line, i == selected ? INK_INVERSE : ink_of(agents->pdata[i]),
                          terminal_glyphs()->levels[level_of(agents->pdata[i])], 1);
    }
}

/* A narrow screen loses the history and Ptu first. */
static agent_columns measure(const GPtrArray *agents)
{
    agent_columns each = {.name = 5,
                          .load = 6,
                          .slots = 5,
                          .tno = 5,
                          .ptu = COLS >= 70 ? 5 : 0,
                          .vql = 5,
                          .moved = COLS >= 120 ? 6 : 0};
    for (guint i = 0; i < agents->len; i++) {
        const AgentStatus *agent = agents->pdata[i];
        each.name = MAX(each.name, MIN(row_writer_measure(agent->member->name), COLS / 6));
        each.load = MAX(each.load, (int)strlen(condition_of(agent)));
        each.slots = MAX(each.slots, agent->member->capacity->cpus >= 100 ? 9 : 5);
    }
    int cells[] = {each.name, each.load, each.slots, each.tno,
                   each.ptu,  each.vql,  each.moved, each.moved};
    int room = COLS - 2;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        room -= cells[i] ? cells[i] + row_writer_gap() : 0;
    each.bar = room < 26 ? MAX(room, 0) : CLAMP(room / 3, 13, 30);
    each.trend = MAX(room - each.bar - row_writer_gap(), 0);
    return each;
}

int agents_trend_columns(const GPtrArray *agents)
{
    return measure(agents).trend;
}

/* A heading that labels the two ends of an axis, and its middle if there is room. */
static void draw_axis(row_writer *line, int width, const char *first, const char *middle,
                      const char *last)
{
    row_writer cell = {
        .row = line->row, .column = line->column, .end = MIN(line->column + width, line->end)};
    row_writer_cell(line, width, INK_HEADING, "%s", "");
    if (row_writer_room(&cell) <= (int)(strlen(first) + strlen(last)))
        return;
    row_writer_write_last(&cell, INK_HEADING, "%s", last);
    row_writer_write(&cell, INK_HEADING, "%s", first);
    int spare = row_writer_room(&cell) - (int)strlen(middle);
    cell.column += (spare + row_writer_gap()) / 2;
    if (spare > 0)
        row_writer_write(&cell, INK_HEADING, "%s", middle);
}

static void draw_headings(const agent_columns *each, vql_scale scale, int span, int row)
{
    row_writer line = row_writer_at(row);
    row_writer_cell(&line, -each->name, INK_HEADING, "AGENT");
    row_writer_cell(&line, -each->load, INK_HEADING, "LOAD");
    row_writer_cell(&line, each->slots, INK_HEADING, "SLOTS");
    row_writer_cell(&line, each->moved, INK_HEADING, "GAVE");
    row_writer_cell(&line, each->moved, INK_HEADING, "TOOK");
    row_writer_cell(&line, each->tno, INK_HEADING, "TNO");
    row_writer_cell(&line, each->ptu, INK_HEADING, "PTU/s");
    row_writer_cell(&line, each->vql, INK_HEADING, "VQL/s");
    draw_axis(&line, each->bar, "0", each->bar >= 20 ? "log scale" : "log", scale.name);
    g_autofree char *since = g_strdup_printf("-%s", span_name(span));
    draw_axis(&line, each->trend, since, "VQL", "now");
}

static uint64_t taken_by(const AgentStatus *agent, const GPtrArray *agents)
{
    uint64_t tasks = 0;
    for (guint i = 0; i < agents->len; i++)
        tasks += agent_moved(agents->pdata[i], agent->member->name);
    return tasks;
}

static void draw_count(row_writer *line, int width, uint64_t count)
{
    if (count < 100000)
        row_writer_cell(line, width, count ? INK_PLAIN : INK_FAINT, "%u", (unsigned)count);
    else
        row_writer_cell(line, width, INK_PLAIN, "%s", text_figure((double)count).text);
}

static void draw_load(row_writer *line, const agent_columns *each, const AgentStatus *agent,
                      const GPtrArray *agents, vql_scale scale)
{
    row_writer_cell(line, each->slots, INK_PLAIN, "%u/%u", agent->load->running,
                    agent_slots(agent));
    if (each->moved) {
        draw_count(line, each->moved, agent_moved(agent, NULL));
        draw_count(line, each->moved, taken_by(agent, agents));
    }
    draw_count(line, each->tno, agent->load->tno);
    row_writer_cell(line, each->ptu, INK_PLAIN, "%s", text_figure(agent->ptu_s).text);
    row_writer_cell(line, each->vql, agent->vql_s > 0 ? INK_PLAIN : INK_FAINT, "%s",
                    text_figure(agent->vql_s).text);
    row_writer_bar(line, each->bar, ink_of(agent), vql_share(scale, agent->vql_s));
}

static vql_scale scale_of(const Answer *pool)
{
    double most_s = 0;
    for (size_t i = 0; i < pool->n_agents; i++)
        most_s = fmax(most_s, pool->agents[i]->vql_s);
    for (size_t i = 0; i < pool->inspection->insight->n_trends; i++)
        most_s = fmax(most_s, trend_peak_s(pool->inspection->insight->trends[i]));
    return vql_scale_for(most_s);
}

void agents_draw_table(const GPtrArray *agents, const Answer *pool, int span, int row,
                       const list *window, bool focused)
{
    agent_columns each = measure(agents);
    vql_scale scale = scale_of(pool);
    draw_headings(&each, scale, span, row);
    for (int i = window->top; i < list_end(window); i++) {
        const AgentStatus *agent = agents->pdata[i];
        row_writer line = row_writer_at(++row);
        row_writer_lead(&line, -each.name, focused && i == window->at, agent->member->name);
        row_writer_cell(&line, -each.load, ink_of(agent), "%s", condition_of(agent));
        if (!agent->with_load) {
            row_writer_write(&line, INK_FAINT, "no answer from %s", agent->member->address);
            continue;
        }
        draw_load(&line, &each, agent, agents, scale);
        trend_draw_line(trend_of(pool, agent->member->id), &line, scale);
    }
}
