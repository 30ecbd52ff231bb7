/* Brings the files of jobs that were submitted here back to their directories. Each job has a
 * process for that, `shoal fetch --courier`, since a user's directory may hang. */
#pragma once

#include "core/base/ids.h"
#include "daemon/base/loop.h"

typedef struct couriers couriers;

couriers *couriers_new(loop *loop, const char *directory);

/* Ends them. Their work is taken up again where it was last recorded. */
void couriers_destroy(couriers *self);

/* Does nothing if the job is being seen to, or many are: its home will ask again. */
void couriers_send(couriers *self, job_id job);

bool couriers_include(const couriers *self, GPid child);
