/* Reads the command specs, rows and snapshots that the core keeps out of its memory. What is
 * missing is an error, as is what cannot be read. */
#pragma once

#include "daemon/store/store.h"

typedef struct store_reader store_reader;

store_reader *store_reader_new(store *store);
void store_reader_destroy(store_reader *self);

/* For wire_free. */
CommandSpec *store_reader_command_spec(const store_reader *self, log_id log, job_key job,
                                       GError **error);

/* The row is valid until the next call. Reading tasks whose numbers are close together is quick. */
bool store_reader_row(store_reader *self, log_id log, job_key job, uint32_t width, uint32_t task,
                      ProtobufCBinaryData *row, GError **error);

/* A packed Message with only its payload set. */
GBytes *store_reader_payload(store_reader *self, const payload_request *request, GError **error);
