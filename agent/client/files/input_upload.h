/* Hands stored inputs to the local agent, for a job that is about to be submitted. They are written
 * straight into its spool, and named as they are written. */
#pragma once

#include "client/pool/client.h"
#include "core/base/content_id.h"
#include "core/base/ids.h"

#include <stdio.h>

typedef struct input_upload input_upload;

/* `total_bytes` is for the progress that it shows. */
input_upload *input_upload_new(client *agent, job_key job, uint64_t total_bytes, GError **error);

/* Lets the agent drop what the job does not pin. */
void input_upload_destroy(input_upload *self);

/* One stored input at a time: write to the stream, and then end it. NULL on error. */
FILE *input_upload_begin(input_upload *self, GError **error);
bool input_upload_end(input_upload *self, content_id *name, GError **error);

/* Returns the agent's id once it has all the stored inputs so far on its disk, or 0. It keeps them
 * for ten minutes from then. */
agent_id input_upload_flush(input_upload *self, GError **error);
