/* Copies a file from another agent, a chunk at a time. A chunk is asked for only when an earlier
 * one has been written, so a slow disk or link holds the sender back. */
#pragma once

#include "core/base/effects.h"
#include "core/base/members.h"
#include "daemon/base/helper.h"
#include "daemon/mesh/relay.h"

/* What all of an agent's downloads share. */
typedef struct {
    const loop *loop;
    relay *relay;
    helper *writers;
    uint64_t arriving_bytes; /* written by the downloads that are under way */
} downloader;

typedef struct {
    Read *read; /* of the file's start */
    uint64_t size_bytes;
    char *path;
    pull_verdict if_silent; /* the verdict when the source does not answer */
} download_file;

typedef void (*download_handler)(void *data, pull_verdict verdict);

/* An input is checked against its hash. The file is left at its path only if the verdict is
 * PULL_DONE. `done` may be called at once. */
void download_start(downloader *shared, const member *source, const download_file *file,
                    download_handler done, void *data);
