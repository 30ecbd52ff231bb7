/* The directory in which a job's tasks start. It is checked for each task, since a path can come to
 * mean another directory at any time. */
#pragma once

#include "common/base/error.h"
#include "daemon/warden/shared_dir_check.h"

/* Set `state`, `path` and `dir_identity` in `witness`, and leave the rest zero. `dir_identity` is
 * NULL if any directory at the path will do. */
typedef struct {
    shared_dir_check witness;
    DirIdentity accepted; /* what was there for the last task; its inode is 0 if nothing was */
} task_directory;

/* Returns an O_PATH descriptor, or -1 if this machine lacks the job's directory. */
int task_directory_open(task_directory *self, GError **error);
