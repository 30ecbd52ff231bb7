/* Brings the files of jobs that were submitted here back to their directories. Each job has a
 * process for that, `shoal fetch --courier`, since a user's directory may hang. */
#pragma once

#include "core/base/ids.h"
#include "daemon/base/event_loop.h"

typedef struct delivery_processes delivery_processes;

delivery_processes *delivery_processes_new(loop *loop, const char *directory);

/* Ends them. Their work is taken up again where it was last recorded. */
void delivery_processes_destroy(delivery_processes *self);

/* Does nothing if the job is being seen to, or many are: its home will ask again. */
void delivery_processes_send(delivery_processes *self, job_id job);

bool delivery_processes_include(const delivery_processes *self, GPid child);
