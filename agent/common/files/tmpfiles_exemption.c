#include "common/files/tmpfiles_exemption.h"

#include "common/files/folder_tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#define TEN_YEARS_S (10 * 365 * 24 * 3600)

/* systemd-tmpfiles skips a file that has the sticky bit. That rule does not apply to folders and
 * links, which get an access time in the future instead. */
static void mark(const char *path, mode_t mode)
{
    if (S_ISDIR(mode) || S_ISLNK(mode)) {
        struct timespec times[] = {{.tv_sec = time(NULL) + TEN_YEARS_S}, {.tv_nsec = UTIME_OMIT}};
        utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
    } else if (!(mode & S_ISVTX)) {
        chmod(path, (mode & ALLPERMS) | S_ISVTX);
    }
}

void tmpfiles_exempt(const char *path)
{
    struct stat file;
    if (lstat(path, &file) == 0)
        mark(path, file.st_mode);
}

void tmpfiles_exempt_tree(const char *path)
{
    g_autoptr(FTS) tree = folder_open(path, true);
    for (const FTSENT *entry = NULL; (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_DP)
            mark(entry->fts_path, entry->fts_statp->st_mode);
}

/* tmpfiles.d(5): a folder that is locked is skipped, with all that is below it. */
int tmpfiles_exempt_while_open(const char *folder)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_SH);
    return lock;
}
