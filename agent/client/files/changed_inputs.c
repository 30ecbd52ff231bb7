#include "client/files/changed_inputs.h"

#include "common/expand_placeholders.h"

#define MOST_OPTIONS 4

/* Replaces the last occurrence of the placeholder's value in the path by the placeholder. NULL if
 * the value does not occur there as a word of its own. */
static char *generalise(const char *path, PieceKind form, uint32_t column,
                        const char *const *values, uint32_t task)
{
    Piece piece = PIECE__INIT;
    piece.form = form;
    piece.column = column;
    Word word = WORD__INIT;
    word.pieces = &(Piece *){&piece};
    word.n_pieces = 1;
    g_autofree char *text = expand_word(&word, values, task);
    const char *found = text[0] ? g_strrstr(path, text) : NULL;
    if (!found || (found > path && g_ascii_isalpha(found[-1]) && g_ascii_isalpha(*found)) ||
        g_ascii_isalnum(found[strlen(text)]))
        return NULL;
    g_autofree char *position = form == PIECE_KIND__NUMBER ? g_strdup("#")
                                : values[1]                ? g_strdup_printf("%u", column + 1)
                                                           : g_strdup("");
    return g_strdup_printf("%.*s{%s%s}%s", (int)(found - path), path, position,
                           form == PIECE_KIND__STEM ? "." : "", found + strlen(text));
}

/* No two tasks may name one file, but they may share a folder. */
static char *name_for_all_tasks(const char *path, const char *const *values, uint32_t task)
{
    if (strchr(path, '/'))
        return g_strndup(path, (size_t)(strrchr(path, '/') + 1 - path));
    char *named = NULL;
    for (uint32_t column = 0; values[column] && !named; column++) {
        named = generalise(path, PIECE_KIND__VALUE, column, values, task);
        named = named ? named : generalise(path, PIECE_KIND__STEM, column, values, task);
    }
    named = named ? named : generalise(path, PIECE_KIND__NUMBER, 0, values, task);
    return named ? named : g_strdup(path);
}

char *changed_inputs_advise(const GPtrArray *paths, const char *const *values, uint32_t task,
                            uint32_t total)
{
    GString *advice = g_string_new(NULL);
    g_string_printf(advice, "it changed its input %s%s, which stays here as it was; next time, add",
                    (char *)paths->pdata[0], paths->len > 1 ? " and others" : "");
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len && g_hash_table_size(given) < MOST_OPTIONS; i++) {
        char *output = total > 1 ? name_for_all_tasks(paths->pdata[i], values, task)
                                 : g_strdup(paths->pdata[i]);
        if (g_hash_table_add(given, output))
            append_quoted(g_string_append(advice, " --out "), output);
    }
    g_string_append(advice, " and an --out for any other result");
    return g_string_free(advice, FALSE);
}
