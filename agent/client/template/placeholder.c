/* Braces are also common in shell, awk and regular expressions. So text in braces has one of three
 * readings: a placeholder, plain text, or a mistake, which is text that looks meant as a
 * placeholder but cannot be one. Doubling the braces turns a placeholder or a mistake into plain
 * text. */
#include "client/template/placeholder.h"

#include "core/base/limits.h"
#include "core/base/printable.h"

typedef enum {
    PLAIN_TEXT,
    REAL,
    MISTAKEN
} placeholder_parse;

/* Cuts the form's marks off the end. */
static PieceKind take_form(char *inner)
{
    static const struct {
        const char *marks;
        PieceKind form;
    } forms[] = {{"/.", PIECE_KIND__BASE_STEM},
                 {"//", PIECE_KIND__DIRECTORY},
                 {"/", PIECE_KIND__BASE},
                 {".", PIECE_KIND__STEM}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_has_suffix(inner, forms[i].marks)) {
            inner[strlen(inner) - strlen(forms[i].marks)] = '\0';
            return forms[i].form;
        }
    }
    return PIECE_KIND__VALUE;
}

/* The name without its case, the way its words are joined, or the # that starts some headers. */
static char *loosen(const char *name)
{
    name += name[0] == '#' ? 1 + strspn(name + 1, " ") : 0;
    return g_strdelimit(
        g_utf8_validate(name, -1, NULL) ? g_utf8_casefold(name, -1) : g_strdup(name), " -", '_');
}

/* Returns how many columns have the name, and sets *column to one of them. */
static uint32_t find_column(const columns *known, const char *name, uint32_t *column)
{
    g_autofree char *loose = loosen(name);
    uint32_t count = 0;
    for (int exact = 1; exact >= 0 && !count; exact--) {
        for (uint32_t i = 0; known->names && name[0] && i < known->width; i++) {
            g_autofree char *other = exact ? g_strdup(known->names[i]) : loosen(known->names[i]);
            if (g_str_equal(other, exact ? name : loose)) {
                *column = i;
                count++;
            }
        }
    }
    return count;
}

static placeholder_parse refuse_name(const columns *known, const char *name, uint32_t count,
                                     GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < known->width; i++)
        if (known->names[i][0])
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", known->names[i]);
    g_autofree char *names = text_printable(list->str, list->len);
    if (count)
        error_set(error, "the CSV has %u columns called \"%s\"; rename one, or use its number",
                  count, name);
    else if (!names[0])
        error_set(error, "no header names a column \"%s\"; for the text {%s}, write {{%s}}", name,
                  name, name);
    else
        error_set(error,
                  "the CSV has no column \"%s\" (it has: %s); for the text {%s}, write {{%s}}",
                  name, names, name, name);
    return MISTAKEN;
}

/* Whether at most `edits` insertions, deletions and changes of a byte turn one text into the other.
 */
static bool is_within_edits(const char *left, const char *right, size_t edits)
{
    for (; *left && *left == *right; left++)
        right++;
    if (!*left || !*right)
        return strlen(left) + strlen(right) <= edits;
    return edits > 0 && (is_within_edits(left + 1, right + 1, edits - 1) ||
                         is_within_edits(left + 1, right, edits - 1) ||
                         is_within_edits(left, right + 1, edits - 1));
}

/* Whether the text is the column's name with a slip or two, or with a format, as in {rate:.2f}. */
static bool resembles(const char *text, const char *name)
{
    g_autofree char *typed = g_strstrip(g_strdup(text));
    if (!strchr(typed, ' '))
        g_strdelimit(typed, ":!", '\0');
    g_autofree char *loose = loosen(typed);
    g_autofree char *other = loosen(name);
    return other[0] && is_within_edits(loose, other, MIN(strlen(other) / 3, 2));
}

/* A single word is taken for a name. Anything else may be code for awk or a list for the shell, so
 * it counts only if it resembles a column's name. */
static bool is_meant_as_name(const char *text, const columns *known)
{
    if (!known->names)
        return false;
    for (uint32_t i = 0; i < known->width && !strpbrk(text, ",$"); i++)
        if (resembles(text, known->names[i]))
            return true;
    return !strstr(text, "..") &&
           g_regex_match_simple("^\\d*[A-Za-z_\\x80-\\xff][\\w.\\x80-\\xff-]*$", text, G_REGEX_RAW,
                                0);
}

/* GNU parallel counts negative numbers from the end. A number that is out of range is plain text,
 * as in the pattern a{2}, unless it stands alone. */
static placeholder_parse read_number(gint64 number, bool alone, const columns *known,
                                     placeholder *found, GError **error)
{
    found->column = (uint32_t)(number < 0 ? known->width + number : number - 1);
    if (number && ABS(number) <= known->width)
        return REAL;
    if (!alone || !number)
        return PLAIN_TEXT;
    error_set(error, "there is no input {%d}: a row has %u value%s; for that text, write {{%d}}",
              (int)number, known->width, known->width == 1 ? "" : "s", (int)number);
    return MISTAKEN;
}

static placeholder_parse interpret(const char *text, size_t length, bool alone,
                                   const columns *known, placeholder *found, GError **error)
{
    g_autofree char *inner = g_strndup(text, length);
    if (g_str_equal(inner, "%") || g_regex_match_simple("^-?\\d*=.*=$", inner, G_REGEX_RAW, 0)) {
        error_set(error, "%s; for that text, double the braces",
                  inner[0] == '%'
                      ? "{%}, GNU parallel's slot number, has no meaning across machines; for a "
                        "GPU of the task's own, use --gpus 1"
                      : "{= =} runs Perl in GNU parallel; here, change the value in the script");
        return MISTAKEN;
    }
    *found =
        (placeholder){.form = g_str_equal(inner, "#") ? PIECE_KIND__NUMBER : PIECE_KIND__VALUE};
    if (found->form == PIECE_KIND__NUMBER ||
        (!g_ascii_isdigit(inner[0]) && find_column(known, inner, &found->column) == 1))
        return REAL;
    found->form = take_form(inner);
    found->column = ALL_COLUMNS;
    gint64 number = 0;
    if (!inner[0])
        return REAL;
    if (g_ascii_string_to_signed(inner, 10, -9999, 9999, &number, NULL) &&
        ABS(number) <= known->width)
        return read_number(number, alone, known, found, error);
    uint32_t count = find_column(known, inner, &found->column);
    if (count == 1)
        return REAL;
    if (number)
        return read_number(number, alone, known, found, error);
    return count || is_meant_as_name(inner, known) ? refuse_name(known, inner, count, error)
                                                   : PLAIN_TEXT;
}

static bool is_boundary(char next)
{
    return strchr(" \t\n\"';", next);
}

/* The length of the text between an opening brace and the next brace; SIZE_MAX unless the next is a
 * closing brace. */
static size_t inner_length(const char *brace)
{
    size_t length = strcspn(brace + 1, "{}");
    return brace[0] == '{' && brace[1 + length] == '}' ? length : SIZE_MAX;
}

bool placeholder_read(const char *text, size_t at, const columns *known, placeholder *found,
                      GError **error)
{
    *found = (placeholder){0};
    if (text[at] != '{' || (at > 0 && text[at - 1] == '$'))
        return true;
    placeholder meant;
    size_t length = inner_length(text + at + 1);
    if (length != SIZE_MAX && text[at + length + 3] == '}' &&
        interpret(text + at + 2, length, true, known, &meant, NULL) != PLAIN_TEXT) {
        *found = (placeholder){.length = length + 4, .form = PIECE_KIND__TEXT, .column = 0};
        return true;
    }
    length = inner_length(text + at);
    if (length == SIZE_MAX)
        return true;
    bool alone = (at == 0 || is_boundary(text[at - 1])) && is_boundary(text[at + length + 2]);
    placeholder_parse how = interpret(text + at + 1, length, alone, known, &meant, error);
    if (how == REAL)
        *found = (placeholder){.length = length + 2, .form = meant.form, .column = meant.column};
    return how != MISTAKEN;
}

bool placeholder_has_mistake(const char *text, const columns *known)
{
    placeholder found;
    for (size_t at = 0; text[at]; at += MAX(found.length, 1))
        if (!placeholder_read(text, at, known, &found, NULL))
            return true;
    return false;
}

bool placeholder_has_unnamed(const char *text)
{
    return strchr(text, '{') &&
           g_regex_match_simple("(?<!\\$)\\{(-?\\d+)?(\\.|/|//|/\\.)?\\}", text, G_REGEX_RAW, 0);
}

size_t placeholder_highest_position(const char *text)
{
    size_t highest = 0;
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        guint64 number = g_ascii_strtoull(brace + 1, NULL, 10);
        highest = number <= MAX_COLUMNS ? MAX(highest, number) : highest;
    }
    return highest;
}

bool placeholder_names_column(const char *text, const columns *known)
{
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        size_t length = inner_length(brace);
        g_autofree char *inner = g_strndup(brace + 1, length == SIZE_MAX ? 0 : length);
        uint32_t column = 0;
        take_form(inner);
        bool is_variable = brace > text && brace[-1] == '$';
        bool is_position = !inner[strspn(inner, "-" G_CSET_DIGITS)];
        if (!is_variable && !is_position && find_column(known, inner, &column))
            return true;
    }
    return false;
}
