#include "top/screen/pen.h"

#include "draw/text.h"

int pen_gap(void)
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
    fitted made = {(wchar_t *)g_utf8_to_ucs4_fast(safe, -1, NULL), 0};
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

/* Takes the text. */
static void put(pen *self, ink ink, fitted text)
{
    terminal_use(ink);
    if (text.width)
        mvaddwstr(self->row, self->column, text.text);
    self->column += text.width;
    g_free(text.text);
}

int pen_measure(const char *text)
{
    g_autofree char *safe = text_printable(text, strlen(text));
    return (int)text_width(safe);
}

pen pen_at(int row)
{
    return (pen){row, 1, COLS - 1};
}

void pen_write(pen *self, ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put(self, ink, fit(pen_room(self), format, arguments));
    va_end(arguments);
}

void pen_write_last(pen *self, ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fitted text = fit(pen_room(self), format, arguments);
    va_end(arguments);
    put(&(pen){self->row, self->end - text.width, self->end}, ink, text);
    self->end -= text.width + pen_gap();
}

void pen_cell(pen *self, int width, ink ink, const char *format, ...)
{
    if (!width)
        return;
    int room = MIN(abs(width), pen_room(self));
    va_list arguments;
    va_start(arguments, format);
    fitted text = fit(room, format, arguments);
    va_end(arguments);
    pen_repeat(self, ink, L' ', width > 0 ? room - text.width : 0);
    put(self, ink, text);
    pen_repeat(self, ink, L' ', width > 0 ? 0 : room - text.width);
    pen_repeat(self, ink == INK_HEADING ? ink : INK_PLAIN, L' ', pen_gap());
}

void pen_repeat(pen *self, ink ink, wchar_t glyph, int count)
{
    terminal_use(ink);
    for (count = MIN(count, pen_room(self)); count > 0; count--)
        mvaddnwstr(self->row, self->column++, &glyph, 1);
}

void pen_bar(pen *self, int width, ink ink, double share)
{
    if (!width)
        return;
    int halves = share >= 1 ? 2 * width : share > 0 ? MAX((int)(2 * width * share), 1) : 0;
    pen_repeat(self, ink, terminal_glyphs()->bar, halves / 2);
    pen_repeat(self, ink, terminal_glyphs()->half_bar, halves % 2);
    pen_repeat(self, INK_FAINT, terminal_glyphs()->track, width - (halves + 1) / 2);
    pen_repeat(self, INK_PLAIN, L' ', pen_gap());
}

void pen_lead(pen *self, int width, bool selected, const char *text)
{
    pen_repeat(&(pen){self->row, 0, 1}, INK_STRONG, terminal_glyphs()->pointer, selected);
    pen_cell(self, width, selected ? INK_INVERSE : INK_PLAIN, "%s", text);
}
