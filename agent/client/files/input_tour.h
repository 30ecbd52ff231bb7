/* Goes through the files of an input, as its task will find them. */
#pragma once

#include "common/files/folder.h"

#include <sys/stat.h>

typedef struct {
    FTS *tree;
    size_t root_length;
    struct stat state;
} input_tour;

/* `state` is the agent's directory, which is left out. */
input_tour input_tour_new(const char *path, const char *state);
void input_tour_clear(input_tour *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(input_tour, input_tour_clear)

/* A link that leaves the folder stands for what it points to, and so do all links below that. NULL
 * at the end. */
const FTSENT *input_tour_next(const input_tour *self);
