#include "cli/request/csv.h"

#include "cli/request/placeholder.h"
#include "common/sheet.h"
#include "core/base/limits.h"

#define HEADER_WITHIN_ROWS 20

static void sheet_row_clear(void *data)
{
    g_strfreev(((sheet_row *)data)->cells);
}

/* Without the empty cells at its end, which spreadsheets add. */
static size_t filled_width(const sheet_row *row)
{
    size_t width = row->count;
    while (width > 0 && !row->cells[width - 1][0])
        width--;
    return width;
}

static bool is_named_by(const sheet_row *row, char **words)
{
    columns named = {(uint32_t)row->count, row->cells};
    for (char **word = words; *word; word++)
        if (placeholder_names_column(*word, &named))
            return true;
    return false;
}

/* The first row with a name that the command uses. Failing that, the first that is no title: a
 * lone cell above a table of several columns. */
static guint find_header(const GArray *rows, char **words)
{
    for (guint i = 0; i < rows->len; i++)
        if (is_named_by(&g_array_index(rows, sheet_row, i), words))
            return i;
    for (guint i = 0; i < rows->len; i++)
        if (filled_width(&g_array_index(rows, sheet_row, i)) > 1)
            return i;
    return 0;
}

static bool is_number(const char *cell)
{
    char *end = NULL;
    g_ascii_strtod(cell, &end);
    return strpbrk(cell, G_CSET_DIGITS) && !*end;
}

/* Each row is a task and each cell is text, but a spreadsheet's author may have meant otherwise. */
static void question_top(const GArray *top, guint header, const char *path)
{
    const sheet_row *first = &g_array_index(top, sheet_row, MIN(header + 1, top->len - 1));
    const sheet_row *last = &g_array_index(top, sheet_row, top->len - 1);
    bool digits_above = false;
    bool numbers_below = false;
    for (size_t i = 0; i < MIN(first->count, last->count); i++) {
        digits_above |= strpbrk(first->cells[i], G_CSET_DIGITS) != NULL;
        numbers_below |= is_number(last->cells[i]);
    }
    if (numbers_below && !digits_above)
        say("%s, line %zu, has no numbers and may be a row of units; it is taken as a task", path,
            first->line);
    for (guint i = header + 1; i < top->len; i++) {
        const sheet_row *row = &g_array_index(top, sheet_row, i);
        for (char **cell = row->cells; *cell; cell++) {
            if (strchr(*cell, ',') &&
                g_regex_match_simple("^-?[\\d.]+,[\\d.]+$", *cell, G_REGEX_RAW, 0)) {
                say("%s, line %zu: %s has a comma, and is passed on as it is", path, row->line,
                    *cell);
                return;
            }
        }
    }
}

static bool add_row(source *self, const sheet_row *row, const char *path, GError **error)
{
    if (row->count < self->width)
        return fail(error,
                    "%s, line %zu: the row ends before column \"%s\" (it has %zu of %u cells)",
                    path, row->line, self->names[row->count], row->count, self->width);
    if (filled_width(row) > self->width)
        return fail(error,
                    "%s, line %zu: the row goes on after the last column, \"%s\" (it has %zu of "
                    "%u cells); quote a value that holds the separator",
                    path, row->line, self->names[self->width - 1], filled_width(row), self->width);
    if (!g_ascii_strcasecmp(row->cells[0], "total") || !g_ascii_strcasecmp(row->cells[0], "sum"))
        say("%s, line %zu, may be a row of totals; it is taken as a task", path, row->line);
    return source_add(self, (const char *const *)row->cells, path, row->line, error);
}

static GArray *read_top(sheet *file, GError **error)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(sheet_row));
    g_array_set_clear_func(rows, sheet_row_clear);
    for (sheet_row row; rows->len < HEADER_WITHIN_ROWS && sheet_next(file, &row, error);) {
        row.cells = g_strdupv(row.cells);
        g_array_append_val(rows, row);
    }
    return rows;
}

static source *begin(const sheet_row *header, const char *path, GError **error)
{
    size_t width = filled_width(header);
    if (!width || width > MAX_COLUMNS) {
        error_set(error, "%s has %zu columns, and the limit is 1 to %d", path, width, MAX_COLUMNS);
        return NULL;
    }
    size_t numbers = 0;
    for (size_t i = 0; i < width; i++)
        numbers += is_number(header->cells[i]);
    if (2 * numbers >= width) {
        error_set(error,
                  "%s, line %zu, holds numbers, and so seems to be no header; add one above it",
                  path, header->line);
        return NULL;
    }
    source *self = source_new((uint32_t)width, error);
    if (self)
        self->names = g_new0(char *, width + 1);
    for (size_t i = 0; self && i < width; i++)
        self->names[i] = g_strdup(header->cells[i]);
    return self;
}

source *source_of_csv(const char *path, char **words, GError **error)
{
    g_autoptr(sheet) file = sheet_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(GArray) top = read_top(file, error);
    if (!*error && !top->len)
        error_set(error, "%s is empty; it needs a header that names its columns", path);
    if (*error)
        return NULL;
    guint header = find_header(top, words);
    g_autoptr(source) self = begin(&g_array_index(top, sheet_row, header), path, error);
    if (self)
        question_top(top, header, path);
    for (guint i = header + 1; !*error && i < top->len; i++)
        add_row(self, &g_array_index(top, sheet_row, i), path, error);
    for (sheet_row row; !*error && top->len == HEADER_WITHIN_ROWS && sheet_next(file, &row, error);)
        add_row(self, &row, path, error);
    return *error ? NULL : g_steal_pointer(&self);
}
