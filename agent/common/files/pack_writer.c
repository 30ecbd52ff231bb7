#include "common/files/pack_writer.h"

#include <fcntl.h>

int64_t file_time_us(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, UINT32_MAX) * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

File *file_describe(const char *path, const struct stat *seen)
{
    g_autofree char *target = S_ISLNK(seen->st_mode) ? g_file_read_link(path, NULL) : NULL;
    ContentId content = CONTENT_ID__INIT;
    content.size_bytes = S_ISREG(seen->st_mode) ? (uint64_t)seen->st_size : 0;
    File file = FILE__INIT;
    file.file_kind = S_ISDIR(seen->st_mode) ? FILE_KIND__FOLDER
                     : target               ? FILE_KIND__LINK
                                            : FILE_KIND__PLAIN;
    file.path = wire_view_text(path);
    file.mode = seen->st_mode & ACCESSPERMS;
    file.content = &content;
    file.target = wire_view_text(target ? target : "");
    if (S_ISREG(seen->st_mode))
        file.modified_at_us = file_time_us(seen->st_mtim);
    return wire_copy(&file);
}

static bool is_same_time(struct timespec left, struct timespec right)
{
    return left.tv_sec == right.tv_sec && left.tv_nsec == right.tv_nsec;
}

bool file_is_unchanged(const struct stat *before, const struct stat *after)
{
    return before->st_ino == after->st_ino && before->st_mode == after->st_mode &&
           before->st_size == after->st_size && is_same_time(before->st_mtim, after->st_mtim) &&
           is_same_time(before->st_ctim, after->st_ctim);
}

bool file_copy(const char *path, const struct stat *seen, FILE *to, GError **error)
{
    g_autofree char *buffer = g_malloc(COPY_BYTES);
    closed_auto int from = open(path, O_RDONLY | O_CLOEXEC);
    off_t copied = 0;
    ssize_t count = -1;
    for (; from >= 0 && copied <= seen->st_size && (count = read(from, buffer, COPY_BYTES)) > 0;
         copied += count)
        if (fwrite(buffer, 1, (size_t)count, to) != (size_t)count)
            return fail_errno(error, "cannot copy %s to the agent's directory", path);
    struct stat after;
    if (count < 0 || fstat(from, &after) != 0)
        return fail_errno(error, "cannot read %s", path);
    return (copied == seen->st_size && file_is_unchanged(seen, &after)) ||
           fail(error, "%s changed while it was read", path);
}

bool path_stays_inside(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    return path[0] != '/' && !g_strv_contains((const char *const *)names, "..");
}

/* The target may have ".." only at its start, where it climbs through folders that are known to be
 * real. */
bool link_stays_inside(const char *path, const char *target)
{
    for (const char *slash = NULL; (slash = strchr(path, '/')); path = slash + 1) {
        if (slash == path || g_str_has_prefix(path, "./")) /* these go no deeper */
            continue;
        if (g_str_equal(target, ".."))
            return true;
        target += g_str_has_prefix(target, "../") ? 3 : 0;
    }
    return path_stays_inside(target);
}

static bool add_entry(FILE *to, const FTSENT *entry, bool changed_input, GError **error)
{
    const char *path = folder_path(entry);
    if (!folder_check(entry, error))
        return false;
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_D && entry->fts_info != FTS_SL)
        return true;
    wire_auto File *file = file_describe(path, entry->fts_statp);
    g_autofree char *target = wire_text(file->target);
    if (!link_stays_inside(path, target))
        return fail(error, "%s is a link to %s, outside the task's directory", path, target);
    file->changed_input = changed_input;
    g_autoptr(GBytes) header = wire_pack(file);
    uint32_t length = GUINT32_TO_LE((uint32_t)wire_view(header).len);
    fwrite(&length, sizeof length, 1, to);
    fwrite(wire_view(header).data, 1, wire_view(header).len, to);
    return entry->fts_info != FTS_F || file_copy(path, entry->fts_statp, to, error);
}

bool pack_add(FILE *to, const FTSENT *entry, GError **error)
{
    return add_entry(to, entry, false, error);
}

bool pack_add_changed_input(FILE *to, const FTSENT *entry, GError **error)
{
    return add_entry(to, entry, true, error);
}
