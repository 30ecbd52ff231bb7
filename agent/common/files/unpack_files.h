/* Writes files below a folder, each whole or not at all, and never through a link. */
#pragma once

#include "common/files/pack_writer.h"

/* NULL at the end of the pack, or with *error set. For wire_free. */
File *unpack_next(FILE *from, GError **error);

typedef struct {
    int root;            /* the folder */
    bool cautious;       /* a file that is there stays, and it is an error if it differs */
    int64_t since_at_us; /* unless it is 0, so does a newer file that was written after this */
    GArray *written;     /* if not NULL, gets a descriptor of each plain file, to sync and close */
    mode_t
        folder_mode; /* of folders that are made on the way to a file; 0 leaves it to the umask */
} destination;

/* Reads the file's content even if it cannot be written, so that the next one can be. */
bool unpack_file(const destination *to, const File *file, FILE *from, GError **error);

/* Reads the file's content, and writes nothing. True if the folder has the same at its path. */
bool unpack_is_there(int root, const File *file, FILE *from);
