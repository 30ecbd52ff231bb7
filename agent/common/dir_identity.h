/* Tells a directory that two machines share from one that only has the same name on both. Also
 * measures the room on a disk. */
#pragma once

#include <model.pb-c.h>
#include <stdbool.h>

/* An id that is the same for every process under one running kernel. */
uint64_t dir_identity_host(void);

bool dir_identity_is_networked(const char *path);

/* False, with errno set, if the directory cannot be reached. The descriptor may be O_PATH. */
bool dir_identity_of(const char *path, DirIdentity *dir_identity);
bool dir_identity_of_descriptor(int directory, DirIdentity *dir_identity);

/* As dir_identity_of_descriptor, but quick if the directory still matches `*dir_identity`, which
 * may be all zero at first. */
bool dir_identity_refresh(int directory, DirIdentity *dir_identity);

typedef enum {
    DIR_IDENTITY_SAME,
    DIR_IDENTITY_DIFFERENT,
    /* The same path on the same machine, but the directory may have been replaced. */
    DIR_IDENTITY_PROBABLY_SAME,
    DIR_IDENTITY_UNKNOWN /* only a file that is made in one and sought in the other can tell */
} dir_identity_likeness;

/* `there` may be an identity that was stored earlier. */
dir_identity_likeness dir_identity_compare(const DirIdentity *here, const DirIdentity *there);

/* True only if the directories are certainly the same. */
bool dir_identity_is_same(const DirIdentity *here, const DirIdentity *there);

/* Whether the directory is still the same, for two identities that are known to come from one
 * machine. The machine may have restarted in between. */
bool dir_identity_has_lasted(const DirIdentity *now, const DirIdentity *before);

/* Makes an empty hidden file in the directory, to be sought from elsewhere and then removed.
 * Returns its name, for g_free, or NULL if the directory cannot be written. */
char *dir_identity_mark(int directory);

/* Returns the reserve: the free space that no task's output may take, on the path's file system. */
uint64_t disk_reserve_bytes(const char *path, uint64_t *free_bytes);

/* Whether writing `bytes` would still leave the reserve. */
bool disk_has_room(const char *path, uint64_t bytes);

/* As disk_has_room, but waits a moment for room, since an agent may be deleting spare inputs. */
bool disk_await_room(const char *path, uint64_t bytes);

/* The size of the path's whole file system. */
uint64_t disk_size_bytes(const char *path);
