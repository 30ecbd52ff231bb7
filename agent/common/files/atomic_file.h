/* A file that appears complete or not at all. Until it is finished the file has no name, so a kill
 * leaves nothing behind. NFS has no nameless files, so there the file has a hidden name. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int file; /* to write to */

    /* Private. */
    int folder;
    char hidden[40]; /* empty while the file has no name */
} atomic_file;

#define ATOMIC_FILE_INIT ((atomic_file){.file = -1})

/* Both set errno. The folder is borrowed. A file of that name is replaced. */
bool atomic_file_begin(atomic_file *self, int folder);
bool atomic_file_finish(atomic_file *self, const char *name);

/* Closes the file, and discards it unless it was finished. */
void atomic_file_clear(atomic_file *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(atomic_file, atomic_file_clear)

/* Writes all the bytes, or sets errno. */
bool write_all(int file, const void *bytes, size_t length);
