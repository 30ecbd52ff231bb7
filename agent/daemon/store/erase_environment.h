/* Takes the environment out of the stored command spec of a job that has succeeded. A report must
 * still mask the secrets that the job's commands show. So a variable stays if its value may be a
 * secret and appears in the command or in a row, where the value is on the disk in any case. */
#pragma once

#include "daemon/store/store.h"

/* A packed command spec with the same meaning, whose environment SQLite can erase without trace. */
GBytes *erasure_pad_command_spec(ProtobufCBinaryData packed);

typedef struct erasures erasures;

erasures *erasures_new(store *store);

/* Finishes the erasures that are waiting. */
void erasures_destroy(erasures *self);

/* Safe to repeat. Nothing of the queue is stored, since the core asks again after a restart. */
void erasures_add(erasures *self, log_id log, job_key job);

/* Drops the log's erasures. Call this when the log's copy is erased, since the next copy may have
 * another history. */
void erasures_forget(erasures *self, log_id log);

/* Call this between steps of the core. Returns when to call it again. */
int64_t erasures_tick(erasures *self);
