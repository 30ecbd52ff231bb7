/* Warns of inputs that have changed. A retry runs on the inputs as they were submitted, which a
 * user who has just mended one does not expect. */
#pragma once

#include "client/pool/client.h"

/* What to tell the user before the job's failed tasks run again, for g_free. The text is empty if
 * nothing that the tasks read has been written since. Enters the job's directory. NULL on error. */
char *stale_inputs_describe(client *agent, const JobStatus *job, GError **error);
