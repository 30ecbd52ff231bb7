/* Long output, in files: the spool of attempts that ran here, and output/LOG/JOB for those that
 * this agent keeps. A kept file appears whole and durable, or not at all. */
#pragma once

#include "common/error.h"
#include "core/effects.h"
#include "daemon/base/loop.h"

/* What one Read carries. */
#define CHUNK_BYTES (1024 * 1024)

/* Shorter at the end of the file, and NULL on an error. */
GBytes *chunk_read(int file, uint64_t offset);

typedef struct blobs blobs;

/* Empties the spool. */
blobs *blobs_new(loop *loop, const char *directory, GError **error);
void blobs_destroy(blobs *self);

bool blobs_has(const blobs *self, const Blob *blob);

/* A chunk, kept or spooled; shorter at the end. NULL if the file is not here. */
GBytes *blobs_read(const blobs *self, const Blob *blob, Stream stream, uint64_t offset);

/* Where a stream that is being copied here is written. For g_free. */
char *blobs_arrival_path(const blobs *self, const Blob *blob, Stream stream);

/* There is room for the blob, and the reserve. */
bool blobs_fits(const blobs *self, const Blob *blob);

/* Keeps a blob that has `arrived`, or else one from the spool. Calls back on the loop. */
void blobs_keep(blobs *self, const Blob *blob, bool arrived,
                void (*done)(void *owner, uint64_t id, bool kept), void *owner);

void blobs_discard(blobs *self, const Blob *spooled);

/* Of a job, or of a whole log if `job` is 0. */
void blobs_erase(blobs *self, log_id log, job_key job);

uint64_t blobs_size_bytes(const blobs *self);
