#include "top/pages/page_stack.h"

#define LEAST_COLUMNS 40
#define LEAST_LINES 16

void *page_new(size_t size, const page_type *type, char *title)
{
    static uint32_t serial;
    page *self = g_malloc0(size);
    *self = (page){.type = type, .title = title, .query.asker = ++serial};
    return self;
}

void page_destroy(page *self)
{
    if (!self)
        return;
    if (self->type->release)
        self->type->release(self);
    pool_snapshot_destroy(self->snapshot);
    g_free(self->trouble);
    g_free(self->title);
    g_free(self);
}

void page_update(page *self, pool_snapshot *latest)
{
    g_autoptr(pool_snapshot) heard = latest;
    if (heard->asked.asker != self->query.asker || heard->asked.topic != self->query.topic)
        return;
    g_free(self->trouble);
    self->trouble = g_strdup(heard->trouble);
    if (heard->trouble)
        return;
    pool_snapshot_destroy(self->snapshot);
    self->snapshot = g_steal_pointer(&heard);
    if (self->type->digest)
        self->type->digest(self);
}

char *time_of_day(int64_t at_us)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(at_us / SECOND);
    return g_date_time_format(time, "%T");
}

static void draw_title(const GPtrArray *pages, const page *top)
{
    row_writer_repeat(&(row_writer){.row = 0, .column = 0, .end = COLS}, INK_INVERSE, L' ', COLS);
    row_writer line = row_writer_at(0);
    g_autofree char *time = top->snapshot ? time_of_day(top->snapshot->at_us) : NULL;
    if (time)
        row_writer_write_last(&line, INK_INVERSE, "%s%s", top->trouble ? "as of " : "", time);
    for (guint i = 0; i < pages->len; i++)
        row_writer_write(&line, INK_INVERSE, "%s%s", i ? " > " : "",
                         ((page *)pages->pdata[i])->title);
}

/* A key that does not fit is left out. */
static void draw_key(row_writer *line, const char *key, const char *meaning)
{
    if ((int)(g_utf8_strlen(key, -1) + g_utf8_strlen(meaning, -1)) >= row_writer_room(line))
        return;
    row_writer_write(line, INK_STRONG, "%s", key);
    row_writer_write(line, INK_FAINT, " %s", meaning);
    line->column += 2;
}

static void draw_footer(const page *top, bool is_first)
{
    row_writer line = row_writer_at(page_end());
    draw_key(&line, "q", "quit");
    if (!is_first)
        draw_key(&line, "Esc", "back");
    if (top->trouble) {
        row_writer_write(&line, INK_BAD, "%s", top->trouble);
        return;
    }
    draw_key(&line, terminal_glyphs()->up_down, "move");
    for (const char *const *pair = top->keys; pair && *pair; pair += 2)
        draw_key(&line, pair[0], pair[1]);
}

void pages_draw(const GPtrArray *pages)
{
    page *top = pages->pdata[pages->len - 1];
    erase();
    top->type->draw(top);
    if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
        erase();
        row_writer_write(&(row_writer){.row = 0, .column = 0, .end = COLS}, INK_PLAIN,
                         "top needs %dx%d; q quits", LEAST_COLUMNS, LEAST_LINES);
    } else {
        draw_title(pages, top);
        draw_footer(top, pages->len == 1);
    }
    refresh();
}
