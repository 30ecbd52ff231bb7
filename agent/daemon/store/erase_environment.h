/* Takes the environment out of the stored command spec of a job that has succeeded.
 *
 * A report must still mask the secrets that its commands show. So a variable stays if its value
 * may be a secret and stands in the command or in a row, where it is on the disk in any case. */
#pragma once

#include "daemon/store/store.h"

/* A packed command spec with the same meaning, whose environment SQLite can erase without trace. */
GBytes *erasure_pad_command_spec(ProtobufCBinaryData packed);

typedef struct erasures erasures;

erasures *erasures_new(store *store);

/* Finishes those that wait. */
void erasures_destroy(erasures *self);

/* Safe to repeat. Nothing of the queue is stored, since the core asks again after a restart. */
void erasures_add(erasures *self, log_id log, job_key job);

/* The log's copy has gone, and the next one may have another history. */
void erasures_forget(erasures *self, log_id log);

/* Call it between steps of the core. Returns when to call it again. */
int64_t erasures_tick(erasures *self);
