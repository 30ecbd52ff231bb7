#include "sim/plan/options.h"

bool option_check(const char *name, double value, double least, double most, GError **error)
{
    return (value >= least && value <= most) ||
           fail(error, "--%s must be from %g to %g, not %g", name, least, most, value);
}

void option_print_json(json_t *results)
{
    bool alone = json_array_size(results) == 1;
    json_dumpf(alone ? json_array_get(results, 0) : results, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(results);
}

bool option_save(const char *path, char *contents, GError **error)
{
    g_autofree char *owned = contents;
    if (!path)
        return true;
    /* Not g_file_set_contents, which replaces a link instead of writing through it. */
    FILE *file = fopen(path, "we");
    bool written = file && fputs(owned, file) >= 0;
    if (file && fclose(file) != 0)
        written = false;
    return written || fail_errno(error, "cannot write %s", path);
}
