/* A file that appears whole or not at all. Until then it has no name, so a kill leaves nothing.
 * NFS has no such files, and there it has a hidden one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int file; /* to write to */

    /* Private. */
    int folder;
    char hidden[40]; /* empty while it has no name */
} atomic_file;

#define ATOMIC_FILE_INIT ((atomic_file){.file = -1})

/* Both set errno. The folder is borrowed. A file of that name is replaced. */
bool atomic_file_begin(atomic_file *self, int folder);
bool atomic_file_finish(atomic_file *self, const char *name);

/* Drops it, unless it was finished. */
void atomic_file_clear(atomic_file *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(atomic_file, atomic_file_clear)

/* Writes all the bytes, or sets errno. */
bool write_all(int file, const void *bytes, size_t length);
