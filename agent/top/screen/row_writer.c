#include "top/screen/row_writer.h"

#include "draw/text_format.h"

int row_writer_gap(void)
{
    return COLS >= 80 ? 2 : 1;
}

typedef struct {
    wchar_t *text; /* for g_free */
    int width;
} fitted;

G_GNUC_PRINTF(2, 0)
static fitted fit(int room, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = text_printable(raw, strlen(raw));
    fitted made = {.text = (wchar_t *)g_utf8_to_ucs4_fast(safe, -1, NULL), .width = 0};
    for (wchar_t *at = made.text; *at; at++) {
        *at = wcwidth(*at) < 0 ? L'?' : *at;
        made.width += wcwidth(*at);
    }
    if (made.width <= room)
        return made;
    size_t length = wcslen(made.text);
    while (length && made.width >= room)
        made.width -= wcwidth(made.text[--length]);
    if (room > 0) {
        made.text[length++] = terminal_glyphs()->ellipsis;
        made.width++;
    }
    made.text[length] = 0;
    return made;
}

/* Takes ownership of the text. */
static void put(row_writer *self, ink ink, fitted text)
{
    terminal_use(ink);
    if (text.width)
        mvaddwstr(self->row, self->column, text.text);
    self->column += text.width;
    g_free(text.text);
}

int row_writer_measure(const char *text)
{
    g_autofree char *safe = text_printable(text, strlen(text));
    return (int)text_width(safe);
}

row_writer row_writer_at(int row)
{
    return (row_writer){.row = row, .column = 1, .end = COLS - 1};
}

void row_writer_write(row_writer *self, ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put(self, ink, fit(row_writer_room(self), format, arguments));
    va_end(arguments);
}

void row_writer_write_last(row_writer *self, ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fitted text = fit(row_writer_room(self), format, arguments);
    va_end(arguments);
    put(&(row_writer){.row = self->row, .column = self->end - text.width, .end = self->end}, ink,
        text);
    self->end -= text.width + row_writer_gap();
}

void row_writer_cell(row_writer *self, int width, ink ink, const char *format, ...)
{
    if (!width)
        return;
    int room = MIN(abs(width), row_writer_room(self));
    va_list arguments;
    va_start(arguments, format);
    fitted text = fit(room, format, arguments);
    va_end(arguments);
    row_writer_repeat(self, ink, L' ', width > 0 ? room - text.width : 0);
    put(self, ink, text);
    row_writer_repeat(self, ink, L' ', width > 0 ? 0 : room - text.width);
    row_writer_repeat(self, ink == INK_HEADING ? ink : INK_PLAIN, L' ', row_writer_gap());
}

void row_writer_repeat(row_writer *self, ink ink, wchar_t glyph, int count)
{
    terminal_use(ink);
    for (count = MIN(count, row_writer_room(self)); count > 0; count--)
        mvaddnwstr(self->row, self->column++, &glyph, 1);
}

void row_writer_bar(row_writer *self, int width, ink ink, double share)
{
    if (!width)
        return;
    int halves = share >= 1 ? 2 * width : share > 0 ? MAX((int)(2 * width * share), 1) : 0;
    row_writer_repeat(self, ink, terminal_glyphs()->bar, halves / 2);
    row_writer_repeat(self, ink, terminal_glyphs()->half_bar, halves % 2);
    row_writer_repeat(self, INK_FAINT, terminal_glyphs()->track, width - (halves + 1) / 2);
    row_writer_repeat(self, INK_PLAIN, L' ', row_writer_gap());
}

void row_writer_lead(row_writer *self, int width, bool selected, const char *text)
{
    row_writer_repeat(&(row_writer){.row = self->row, .column = 0, .end = 1}, INK_STRONG,
                      terminal_glyphs()->pointer, selected);
    row_writer_cell(self, width, selected ? INK_INVERSE : INK_PLAIN, "%s", text);
}
