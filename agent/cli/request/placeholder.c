#include "cli/request/placeholder.h"

#include "draw/text.h"

typedef enum {
    PLAIN_TEXT,
    REAL,
    MISTAKEN
} reading;

/* Cuts the form's marks off the end. */
static Form take_form(char *inner)
{
    static const struct {
        const char *marks;
        Form form;
    } forms[] = {
        {"/.", FORM__BASE_STEM}, {"//", FORM__DIRECTORY}, {"/", FORM__BASE}, {".", FORM__STEM}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_has_suffix(inner, forms[i].marks)) {
            inner[strlen(inner) - strlen(forms[i].marks)] = '\0';
            return forms[i].form;
        }
    }
    return FORM__VALUE;
}

/* Without regard to case, or to how its words are joined. */
static char *loosen(const char *name)
{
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

static reading refuse_name(const columns *known, const char *name, uint32_t count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t i = 0; i < known->width; i++)
        if (known->names[i][0])
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", known->names[i]);
    g_autofree char *names = text_printable(list->str, list->len);
    if (count)
        error_set(error, "the CSV has %u columns called \"%s\"; rename one, or use its number",
                  count, name);
    else
        error_set(error,
                  "the CSV has no column \"%s\" (it has: %s); for the text {%s}, write {{%s}}",
                  name, names, name, name);
    return MISTAKEN;
}

/* GNU parallel counts negative numbers from the end. One that is out of range is text, as in the
 * pattern a{2}, unless it stands alone. */
static reading read_number(gint64 number, bool alone, const columns *known, placeholder *found,
                           GError **error)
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

static reading interpret(const char *text, size_t length, bool alone, const columns *known,
                         placeholder *found, GError **error)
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
    *found = (placeholder){.form = g_str_equal(inner, "#") ? FORM__NUMBER : FORM__VALUE};
    if (found->form == FORM__NUMBER ||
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
    bool is_name = known->names &&
                   (count || g_regex_match_simple("^[A-Za-z_][\\w-]*$", inner, G_REGEX_RAW, 0));
    return is_name ? refuse_name(known, inner, count, error) : PLAIN_TEXT;
}

static bool is_boundary(char next)
{
    return strchr(" \t\n\"';", next);
}

/* The length of what stands between a brace and the next; SIZE_MAX unless that one closes. */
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
        *found = (placeholder){length + 4, FORM__TEXT, 0};
        return true;
    }
    length = inner_length(text + at);
    if (length == SIZE_MAX)
        return true;
    bool alone = (at == 0 || is_boundary(text[at - 1])) && is_boundary(text[at + length + 2]);
    reading how = interpret(text + at + 1, length, alone, known, &meant, error);
    if (how == REAL)
        *found = (placeholder){length + 2, meant.form, meant.column};
    return how != MISTAKEN;
}

bool placeholder_names_column(const char *text, const columns *known)
{
    for (const char *brace = text; (brace = strchr(brace, '{')); brace++) {
        size_t length = inner_length(brace);
        g_autofree char *inner = g_strndup(brace + 1, length == SIZE_MAX ? 0 : length);
        uint32_t column = 0;
        take_form(inner);
        if (!g_ascii_isdigit(inner[0]) && find_column(known, inner, &column))
            return true;
    }
    return false;
}
