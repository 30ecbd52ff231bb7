/* Goes through the files of an input, as its task will find them. */
#pragma once

#include "common/files/folder_tree.h"

#include <sys/stat.h>

typedef struct {
    FTS *tree;
    size_t root_length;
    struct stat state;
} input_walk;

/* `state` is the agent's directory, which is left out. */
input_walk input_walk_new(const char *path, const char *state);
void input_walk_clear(input_walk *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(input_walk, input_walk_clear)

/* The next entry, or NULL at the end. A link that leaves the folder is followed, and so are all the
 * links below it. */
const FTSENT *input_walk_next(const input_walk *self);
