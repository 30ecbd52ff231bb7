/* Reads the recipes, rows and snapshots that the core keeps out of its memory. What is missing is
 * an error, as is what cannot be read. */
#pragma once

#include "daemon/store/store.h"

typedef struct archive archive;

archive *archive_new(store *store);
void archive_destroy(archive *self);

/* For wire_free. */
Recipe *archive_recipe(const archive *self, log_id log, job_key job, GError **error);

/* Valid until the next call. Quick for tasks that are close. */
bool archive_row(archive *self, log_id log, job_key job, uint32_t width, uint32_t task,
                 ProtobufCBinaryData *row, GError **error);

/* A packed Message with only its cargo set. */
GBytes *archive_cargo(archive *self, const cargo_order *order, GError **error);
