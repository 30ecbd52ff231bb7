#include "common/save_file.h"

FILE *save_begin(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdout : fopen(path, "we");
    if (!file)
        error_set_errno(error, "cannot write %s", path);
    return file;
}

bool save_end(FILE *file, const char *path, GError **error)
{
    bool written = !ferror(file), shared = file == stdout;
    written &= (shared ? fflush(file) : fclose(file)) == 0;
    return written || fail_errno(error, "cannot write %s", shared ? "the output" : path);
}

bool save_text(const char *path, char *text, GError **error)
{
    g_autofree char *owned = text;
    FILE *file = path ? save_begin(path, error) : NULL;
    if (!file)
        return !path;
    fputs(owned, file);
    return save_end(file, path, error);
}
