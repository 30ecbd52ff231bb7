/* Telling a directory that two machines share from one that only has the same name on both. */
#pragma once

#include <model.pb-c.h>
#include <stdbool.h>

/* The same for every process under one running kernel. */
uint64_t place_host(void);

bool place_is_networked(const char *path);

/* False, with errno set, if the directory cannot be reached. */
bool place_of(const char *path, Place *place);

bool place_is_same(const Place *here, const Place *there);

/* The free space that no task's output may take, on the file system of that path. */
uint64_t place_reserve_bytes(const char *path, uint64_t *free_bytes);

/* So many bytes would leave that reserve. */
bool place_has_room(const char *path, uint64_t bytes);

/* The same, but it waits a moment, since an agent may just be deleting spare inputs. */
bool place_await_room(const char *path, uint64_t bytes);

/* Of the whole file system. */
uint64_t place_size_bytes(const char *path);
