/* The CSV reader's promises:
 *   - Any bytes give well-formed rows at rising line numbers, and then the end or an error that
 *     names the file.
 *   - The rows do not depend on where the reader's buffer happens to end.
 *   - Cells that were quoted come back as they were, whatever they hold. */
#include "common/csv_reader.h"
#include "common/files/folder_tree.h"
#include "tests/fuzz/readers/targets.h"

#include <sys/mman.h>

/* How much the reader takes from a file at once. */
#define BUFFER_BYTES (64 * 1024)

static void describe_row(GString *rows, char *const *cells, size_t line, bool commented)
{
    g_string_append_printf(rows, "line %zu%s:", line, commented ? ", commented" : "");
    for (; *cells; cells++)
        g_string_append_printf(rows, " %zu[%s]", strlen(*cells), *cells);
    g_string_append_c(rows, '\n');
}

/* For g_free: the rows from `first_line` on, and whether an error ended them. With no `separator`,
 * the reader guesses one. */
static char *read_rows(const GString *content, const char *separator, size_t first_line)
{
    closed_auto int file = memfd_create("csv", MFD_CLOEXEC);
    ssize_t written = write(file, content->str, content->len);
    g_assert(written == (ssize_t)content->len);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(GError) error = NULL;
    g_autoptr(csv_reader) reader = csv_reader_open(path, &error);
    g_assert(!reader == !!error);
    if (reader && separator && !csv_reader_set_separator(reader, separator, &error))
        g_error("%s", error->message);

    GString *rows = g_string_new(NULL);
    size_t previous_line = 0;
    for (csv_row row; reader && csv_reader_next(reader, &row, &error); previous_line = row.line) {
        g_assert(!error && row.count > 0 && g_strv_length(row.cells) == row.count);
        g_assert(row.line > previous_line && row.line <= content->len);
        if (row.line >= first_line)
            describe_row(rows, row.cells, row.line, row.commented);
    }
    g_assert(!error || strstr(error->message, path));
    g_assert(error || strlen(content->str) == content->len);
    return g_string_free(g_string_append(rows, error ? "error" : "end"), FALSE);
}

static char *read_after_first_line(const char *text, size_t first_line_bytes)
{
    g_autofree char *filler = g_strnfill(first_line_bytes - 1, '#');
    g_autoptr(GString) content = g_string_new(filler);
    g_string_append(g_string_append_c(content, '\n'), text);
    return read_rows(content, ",", 2);
}

static void check_buffer_end(const char *text)
{
    size_t cut = g_str_hash(text) % MIN(strlen(text) + 1, BUFFER_BYTES / 2);
    g_autofree char *whole = read_after_first_line(text, 2);
    g_autofree char *split = read_after_first_line(text, BUFFER_BYTES - cut);
    g_assert_cmpstr(split, ==, whole);
}

static size_t count_line_ends(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return count;
}

static void write_quoted_row(GString *content, char *const *cells, char separator)
{
    for (char *const *cell = cells; *cell; cell++) {
        g_autoptr(GString) quoted = g_string_new(*cell);
        g_string_replace(quoted, "\"", "\"\"", 0);
        if (cell != cells)
            g_string_append_c(content, separator);
        g_string_append_printf(content, "\"%s\"", quoted->str);
    }
}

/* In the text, an R ends a row and a C ends a cell. */
static void check_round_trip(const char *text, choices *from)
{
    static const char separators[] = {',', ';', '\t', '|'};
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    char separator = CHOOSE_FROM(from, separators);
    const char *line_end = CHOOSE_FROM(from, line_ends);
    g_autoptr(GString) content = g_string_new(NULL);
    g_string_printf(content, "sep=%c%s", separator, line_end);
    g_autoptr(GString) expected = g_string_new(NULL);
    g_auto(GStrv) rows = g_strsplit(text, "R", 0);
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, "C", 0);
        if (strspn(*row, "C") < strlen(*row))
            describe_row(expected, cells, 1 + count_line_ends(content->str), false);
        write_quoted_row(content, cells, separator);
        g_string_append(content, row[1] ? line_end : "");
    }
    g_autofree char *found = read_rows(content, NULL, 1);
    g_assert_cmpstr(found, ==, g_string_append(expected, "end")->str);
}

static void check(const uint8_t *data, size_t size)
{
    g_autoptr(GString) content = g_string_new_len((const char *)data, (gssize)size);
    g_free(read_rows(content, NULL, 1));
    g_free(read_rows(content, " +", 1));
    check_buffer_end(content->str);
    check_round_trip(content->str, &(choices){.data = data, .left = size});
}

const fuzz_target csv_reader_target = {
    .name = "csv",
    .check = check,
    .tokens = (const char *const[]){",", ";", "\t", "|", "\"", "\"\"", "\n", "\r\n", "\r", " ", "#",
                                    "\n  #", "sep=", "\xef\xbb\xbf", "R", "C", "cell", NULL}};
