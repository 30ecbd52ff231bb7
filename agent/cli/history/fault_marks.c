#include "cli/history/fault_marks.h"

#include <math.h>
#include <stdio.h>

#define MOST_LINE_BYTES 4096
#define LATEST_S 1e11

static void mark_clear(void *data)
{
    g_free(((mark *)data)->agent);
    g_free(((mark *)data)->what);
}

static const char *next_word(char **line)
{
    const char *word = strsep(line, " \t");
    if (*line)
        g_strchug(*line);
    return word ? word : "";
}

/* NAN if the word is not a time. */
static double time_of(const char *word)
{
    char *end = NULL;
    double time_s = g_ascii_strtod(word, &end);
    return *word && !*end && time_s >= 0 && time_s <= LATEST_S ? time_s : NAN;
}

static bool add_line(GArray *marks, char *line)
{
    if (!*g_strstrip(line) || *line == '#')
        return true;
    const char *from = next_word(&line), *to = next_word(&line), *agent = next_word(&line);
    mark added = {.from_at_s = time_of(from),
                  .to_at_s = g_str_equal(to, "-") ? INFINITY : time_of(to),
                  .agent = NULL,
                  .what = NULL};
    if (!line || !(added.from_at_s <= added.to_at_s))
        return false;
    added.agent = g_str_equal(agent, "-") ? NULL : g_strdup(agent);
    added.what = g_strdup(line);
    g_array_append_val(marks, added);
    return true;
}

static bool add_lines(GArray *marks, FILE *file, const char *path, GError **error)
{
    char line[MOST_LINE_BYTES];
    for (size_t number = 1; fgets(line, sizeof line, file); number++)
        if (!add_line(marks, line))
            return fail(error,
                        "%s, line %zu: a fault is FROM TO AGENT WHAT, as in "
                        "\"1700000000 1700000060 ada rebooted\"",
                        path, number);
    return !ferror(file) || fail_errno(error, "cannot read %s", path);
}

GArray *marks_load(const char *path, GError **error)
{
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(mark));
    g_array_set_clear_func(marks, mark_clear);
    if (!path)
        return g_steal_pointer(&marks);
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    bool complete = add_lines(marks, file, path, error);
    fclose(file);
    return complete ? g_steal_pointer(&marks) : NULL;
}
