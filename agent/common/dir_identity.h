/* Telling a directory that two machines share from one that only has the same name on both. */
#pragma once

#include <model.pb-c.h>
#include <stdbool.h>

/* The same for every process under one running kernel. */
uint64_t dir_identity_host(void);

bool dir_identity_is_networked(const char *path);

/* False, with errno set, if the directory cannot be reached. The descriptor may be O_PATH. */
bool dir_identity_of(const char *path, DirIdentity *dir_identity);
bool dir_identity_of_descriptor(int directory, DirIdentity *dir_identity);

/* The same, but quick if the directory is still `*dir_identity`, which may be all zero at first. */
bool dir_identity_refresh(int directory, DirIdentity *dir_identity);

typedef enum {
    DIR_IDENTITY_SAME,
    DIR_IDENTITY_DIFFERENT,
    DIR_IDENTITY_PROBABLY_SAME, /* both come from one path on one machine, which may have been
                                   replaced */
    DIR_IDENTITY_UNKNOWN /* only a file that is made in one and sought in the other can tell */
} dir_identity_likeness;

/* `there` may be a stored one. */
dir_identity_likeness dir_identity_compare(const DirIdentity *here, const DirIdentity *there);

/* For certain. */
bool dir_identity_is_same(const DirIdentity *here, const DirIdentity *there);

/* For two places that are known to be on one machine, which may have restarted between them. */
bool dir_identity_has_lasted(const DirIdentity *now, const DirIdentity *before);

/* Makes an empty hidden file in the directory, to be sought from elsewhere and then removed.
 * Returns its name, for g_free, or NULL if the directory cannot be written. */
char *dir_identity_mark(int directory);

/* The free space that no task's output may take, on the file system of that path. */
uint64_t disk_reserve_bytes(const char *path, uint64_t *free_bytes);

/* So many bytes would leave that reserve. */
bool disk_has_room(const char *path, uint64_t bytes);

/* The same, but it waits a moment, since an agent may just be deleting spare inputs. */
bool disk_await_room(const char *path, uint64_t bytes);

/* Of the whole file system. */
uint64_t disk_size_bytes(const char *path);
