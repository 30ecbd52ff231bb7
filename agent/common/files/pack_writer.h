/* A pack is files, folders and links in one stream: for each, the length of a File in four bytes,
 * the File, and its content. This writes one, and unpack_files.h reads it. */
#pragma once

#include "common/files/folder_tree.h"
#include "core/base/wire_format.h"

#include <files.pb-c.h>
#include <stdio.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

#define COPY_BYTES (256 * 1024)

int64_t file_time_us(struct timespec time);

/* For wire_free. */
File *file_describe(const char *path, const struct stat *seen);

/* No write, and no change of mode, came between the two. */
bool file_is_unchanged(const struct stat *before, const struct stat *after);

/* The content alone. It fails if the file is not as it was seen, from first byte to last. */
bool file_copy(const char *path, const struct stat *seen, FILE *to, GError **error);

/* It has no "..", and does not start at the root. */
bool path_stays_inside(const char *path);

/* Nor does a link at that path lead out, whatever other such links there are. */
bool link_stays_inside(const char *path, const char *target);

/* Passes over sockets, pipes and devices, and refuses a link that leads out. */
bool pack_add(FILE *to, const FTSENT *entry, GError **error);

/* The same for an input that a task has changed; see File. */
bool pack_add_changed_input(FILE *to, const FTSENT *entry, GError **error);
