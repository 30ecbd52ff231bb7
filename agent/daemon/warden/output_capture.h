/* Collects one stream of an attempt: in memory while it is short, and in the spool once it is long
 * or someone may want to follow it. */
#pragma once

#include "common/base/error.h"
#include "common/files/checksum.h"

#include <model.pb-c.h>

typedef struct {
    int ends[2]; /* of the pipe; STREAM__FILES has none */
    uint64_t size_bytes;

    /* Private. */
    const char *spool;
    uint64_t trace;
    Stream stream;
    GByteArray *kept; /* all of it while it is short, and then its end */
    int file;         /* -1 until it is spooled */
    uint64_t checked_bytes;
    checksum spooled;
} capture;

bool capture_open(capture *self, const char *spool, uint64_t trace, Stream stream, GError **error);

bool capture_add(capture *self, const void *bytes, size_t length, GError **error);

/* Reads what is waiting, up to one buffer. Returns how much, or -1 if it cannot be kept. */
gssize capture_read(capture *self, GError **error);

/* Puts it in the spool from now on, if there is any. Short output is also in memory, so a full
 * disk only keeps it from being followed. */
void capture_publish(capture *self);

/* Lets go of all but the end of it, to free the disk. */
void capture_abandon(capture *self);

/* Borrows from the capture. */
Output capture_output(capture *self);

/* The file stays if the output is long. */
void capture_close(capture *self);
