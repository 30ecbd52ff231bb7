/* Reads the recipes, rows and snapshots that the core keeps out of its memory. */
#pragma once

#include "daemon/store/database.h"

typedef struct archive archive;

archive *archive_new(const database *database);
void archive_destroy(archive *self);

/* NULL if there is none. */
GBytes *archive_recipe(const archive *self, log_id log, job_key job);

/* Valid until the next call. False if the row is missing. Quick for tasks that are close. */
bool archive_row(archive *self, log_id log, job_key job, uint32_t width, uint32_t task,
                 ProtobufCBinaryData *row);

/* A packed Message with only its cargo set, or NULL if something is missing. */
GBytes *archive_cargo(archive *self, const cargo_order *order);
