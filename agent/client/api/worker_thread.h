/* Runs one blocking piece of work at a time in a thread, for an owner that has an event loop. */
#pragma once

#include "common/base/error.h"

typedef struct worker worker;

typedef bool (*worker_function)(void *data);

/* NULL, with errno set, if there is no descriptor to spare. */
worker *worker_new(void);

/* Waits for any work under way; that work's worker_call_owner fails from now on. Takes NULL. */
void worker_destroy(worker *self);

/* Readable while worker_step has something to do. */
int worker_descriptor(const worker *self);

/* Earlier work must have ended. */
bool worker_start(worker *self, void (*work)(void *data), void *data, GError **error);

/* Called by the work. Has the owner's next step run the function, and returns the function's
 * result. */
bool worker_call_owner(worker *self, worker_function function, void *data);

/* Called by the owner. Runs a function that is due, and returns whether the work has ended. */
bool worker_step(worker *self);
