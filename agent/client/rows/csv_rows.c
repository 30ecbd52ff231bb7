#include "client/rows/csv_rows.h"

#include "client/template/placeholder.h"

static const char *const missing_values[] = {"na",   "n/a", "nan",  "none",    "null",
                                             "auto", "inf", "best", "default", NULL};

static bool is_one_of(const char *cell, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_strcasecmp(cell, *words) == 0)
            return true;
    return false;
}

static bool is_number(const char *cell)
{
    char *end = NULL;
    g_ascii_strtod(cell, &end);
    return strpbrk(cell, G_CSET_DIGITS) && (!*end || csv_cell_has_comma_in_number(cell));
}

size_t csv_filled_width(const csv_row *row)
{
    size_t width = row->count;
    while (width > 0 && !row->cells[width - 1][0])
        width--;
    return width;
}

bool csv_row_is_named(const csv_row *row, const source_format *format)
{
    columns named = {.width = (uint32_t)row->count, .names = row->cells};
    for (char **text = format->templates; *text; text++)
        if (placeholder_names_column(*text, &named))
            return true;
    return false;
}

/* A spreadsheet pads a comment with empty cells, and quotes one that holds the separator. */
bool csv_row_is_comment(const csv_row *row, size_t width)
{
    const char *first = row->cells[0];
    size_t filled = csv_filled_width(row);
    if (first[0] != '#')
        return false;
    bool is_prose = filled == 1 && (strchr("# ", first[1]) || strchr(first, ' '));
    if (!row->commented)
        return is_prose && width > 1;
    return is_prose || row->count < width || filled > width;
}

const char *csv_doubt_first_row(const csv_row *first, const csv_row *later)
{
    bool above_numbers = false;
    for (size_t i = 0; i < MIN(first->count, later->count); i++) {
        const char *cell = first->cells[i];
        if (!is_number(later->cells[i]) || !cell[0])
            continue;
        if (is_number(cell) || is_one_of(cell, missing_values))
            return NULL;
        above_numbers = true;
    }
    return above_numbers ? "has no numbers where later rows do, and may be a row of units or names"
                         : NULL;
}

/* A word such as "sum" may be an ordinary value, so it marks a summary only in a column of numbers.
 */
static bool is_summary(const csv_row *row, const csv_row *first)
{
    static const char *const totals[] = {
        "total", "totals", "total:", "subtotal", "grand total", NULL};
    static const char *const statistics[] = {"sum", "mean", "average", NULL};
    const char *label = row->cells[0];
    return is_one_of(label, totals) || g_str_equal(label, "Sum") || g_str_equal(label, "SUM") ||
           (is_one_of(label, statistics) && is_number(first->cells[0]));
}

const char *csv_doubt_row(const csv_row *row, const csv_row *first, const csv_row *header)
{
    if (header && g_strv_equal((const char *const *)row->cells, (const char *const *)header->cells))
        return "repeats the header";
    return is_summary(row, first) ? "may be a row of totals" : NULL;
}

bool csv_cell_has_comma_in_number(const char *cell)
{
    return strchr(cell, ',') && !cell[strspn(cell, G_CSET_DIGITS ",.+-eE")] &&
           g_regex_match_simple("^[-+]?((\\d+|\\d{1,3}(\\.\\d{3})+),\\d+([eE][-+]?\\d+)?|"
                                "[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?)$",
                                cell, G_REGEX_RAW, 0);
}
