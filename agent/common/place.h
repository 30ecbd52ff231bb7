/* Telling a directory that two machines share from one that only has the same name on both. */
#pragma once

#include <model.pb-c.h>
#include <stdbool.h>

/* The same for every process under one running kernel. */
uint64_t place_host(void);

bool place_is_networked(const char *path);

/* False, with errno set, if the directory cannot be reached. The descriptor may be O_PATH. */
bool place_of(const char *path, Place *place);
bool place_of_descriptor(int directory, Place *place);

/* The same, but quick if the directory is still `*place`, which may be all zero at first. */
bool place_refresh(int directory, Place *place);

typedef enum {
    PLACE_SAME,
    PLACE_DIFFERENT,
    PLACE_PROBABLY_SAME, /* both come from one path on one machine, which may have been replaced */
    PLACE_UNKNOWN        /* only a file that is made in one and sought in the other can tell */
} place_likeness;

/* `there` may be a stored one. */
place_likeness place_compare(const Place *here, const Place *there);

/* For certain. */
bool place_is_same(const Place *here, const Place *there);

/* For two places that are known to be on one machine, which may have restarted between them. */
bool place_has_lasted(const Place *now, const Place *before);

/* Makes an empty hidden file in the directory, to be sought from elsewhere and then removed.
 * Returns its name, for g_free, or NULL if the directory cannot be written. */
char *place_mark(int directory);

/* The free space that no task's output may take, on the file system of that path. */
uint64_t place_reserve_bytes(const char *path, uint64_t *free_bytes);

/* So many bytes would leave that reserve. */
bool place_has_room(const char *path, uint64_t bytes);

/* The same, but it waits a moment, since an agent may just be deleting spare inputs. */
bool place_await_room(const char *path, uint64_t bytes);

/* Of the whole file system. */
uint64_t place_size_bytes(const char *path);
