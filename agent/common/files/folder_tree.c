#include "common/files/folder_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

FTS *folder_open(const char *path, bool follow)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | (follow ? FTS_COMFOLLOW : 0), by_name);
    g_assert(tree); /* only an empty path, or no memory */
    return tree;
}

const char *folder_path(const FTSENT *entry)
{
    return entry->fts_path + (g_str_has_prefix(entry->fts_path, "./") ? 2 : 0);
}

bool folder_check(const FTSENT *entry, GError **error)
{
    int info = entry->fts_info;
    if (info != FTS_DNR && info != FTS_ERR && info != FTS_NS && info != FTS_DC &&
        info != FTS_SLNONE)
        return true;
    errno = info == FTS_DC ? ELOOP : info == FTS_SLNONE ? ENOENT : entry->fts_errno;
    return fail_errno(error, "cannot read %s", folder_path(entry));
}

static uint64_t walk(const char *path, bool removing)
{
    uint64_t bytes = 0;
    g_autoptr(FTS) tree = folder_open(path, false);
    for (const FTSENT *entry = NULL; (entry = fts_read(tree));) {
        bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
        if (removing && entry->fts_info == FTS_D)
            chmod(entry->fts_path, S_IRWXU);
        else if (removing)
            remove(entry->fts_path);
    }
    return bytes;
}

uint64_t folder_measure(const char *path)
{
    return walk(path, false);
}

uint64_t folder_remove(const char *path)
{
    return walk(path, true);
}

bool path_sync(const char *path)
{
    closed_auto int file = open(path, O_RDONLY | O_CLOEXEC);
    return file >= 0 && fsync(file) == 0;
}
