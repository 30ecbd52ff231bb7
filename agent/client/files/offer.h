/* Hands parcels to the local agent, for a job that is about to be submitted. They are written
 * straight into its spool, and named as they are written. */
#pragma once

#include "client/pool/client.h"
#include "core/base/ids.h"
#include "core/base/parcel.h"

#include <stdio.h>

typedef struct offer offer;

/* `total_bytes` is for the progress that it shows. */
offer *offer_new(client *agent, job_key job, uint64_t total_bytes, GError **error);

/* Lets the agent drop what the job does not pin. */
void offer_destroy(offer *self);

/* One parcel at a time: write to the stream, and then end it. NULL on error. */
FILE *offer_begin(offer *self, GError **error);
bool offer_end(offer *self, parcel *name, GError **error);

/* Returns the agent's id once it has all the parcels so far on its disk, or 0. It keeps them for
 * ten minutes from then. */
agent_id offer_flush(offer *self, GError **error);
