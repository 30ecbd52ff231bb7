/* Copies a file from another agent, a chunk at a time. A chunk is asked for only when an earlier
 * one has been written, so a slow disk or link holds the sender back. */
#pragma once

#include "daemon/agent.h"

typedef void (*download_handler)(void *data, pull_verdict verdict);

/* `what` is a Read of its start. A parcel is checked against its name. The file is left at `path`
 * only if the verdict is PULL_DONE. */
void download_start(agent *host, const member *source, const Read *what, uint64_t size_bytes,
                    const char *path, download_handler done, void *data);
