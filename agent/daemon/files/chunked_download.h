/* Copies a file from another agent, a chunk at a time. A chunk is asked for only when an earlier
 * one has been written, so a slow disk or link holds the sender back. */
#pragma once

#include "core/base/effects.h"
#include "core/base/members.h"
#include "daemon/base/worker_threads.h"
#include "daemon/mesh/call_relay.h"

/* What all of an agent's downloads share. */
typedef struct {
    const loop *loop;
    relay *relay;
    worker_threads *writers;
    uint64_t arriving_bytes; /* written by the downloads that are under way */
} downloader;

typedef struct {
    ReadBytes *read; /* the request for the start of the file */
    uint64_t size_bytes;
    char *path;
    pull_status if_silent; /* the status when the source does not answer */
} download_file;

typedef void (*download_handler)(void *data, pull_status pull_status);

/* An input is checked against its hash. The file is left at its path only if the status is
 * PULL_DONE. `done` may be called at once. */
void download_start(downloader *shared, const member *source, const download_file *file,
                    download_handler done, void *data);
