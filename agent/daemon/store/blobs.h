/* Long output, in files: the spool of attempts that ran here, and output/LOG/JOB for those that
 * this agent keeps. A kept file appears whole and durable, or not at all. */
#pragma once

#include "common/base/error.h"
#include "common/files/checksum.h"
#include "core/base/effects.h"
#include "daemon/base/loop.h"

/* What one Read carries. Shorter at the end of the file, and NULL on an error. */
GBytes *chunk_read(int file, uint64_t offset);

typedef struct blobs blobs;

/* Empties the spool. */
blobs *blobs_new(loop *loop, const char *directory, GError **error);
void blobs_destroy(blobs *self);

/* These two look at sizes, and read nothing. */
bool blobs_has(const blobs *self, const Blob *blob);
bool blobs_has_spooled(const blobs *self, const Blob *blob);

/* The kept copy no longer counts, until another takes its place. It stays meanwhile, since it may
 * be the last. False if that was so already. */
bool blobs_distrust(blobs *self, const Blob *blob);

/* A stream's file, kept or spooled, for reading. -1, with errno set, on failure. */
int blobs_open(const blobs *self, const Blob *blob, Stream stream);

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
