/* What each task of a job reads: the paths that --in names, or, for a sample's sake, just the sizes
 * of the files that its values name. */
#pragma once

#include "client/files/offer.h"
#include "client/rows/rows.h"

typedef struct shipment shipment;

/* Goes through the rows, and checks and measures every input. */
shipment *shipment_new(const Recipe *recipe, rows *rows, const char *state, GError **error);
void shipment_destroy(shipment *self);

/* Of uint64_t: the bytes of each task's own inputs. Empty if no task has any. */
const GArray *shipment_sizes(const shipment *self);

/* Of all the inputs, each counted once. */
uint64_t shipment_bytes(const shipment *self);

/* The path is an input of some task, or below one. */
bool shipment_holds(const shipment *self, const char *path);

/* A symbolic link that some input is behind, for g_free; or NULL. */
char *shipment_find_link(const shipment *self);

/* Goes through the rows again, offers the inputs, and fills in what the plan says of them. For
 * `ignored`, see input_version.h. */
bool shipment_read(shipment *self, rows *rows, offer *to, GHashTable *ignored, Plan *plan,
                   GError **error);

/* Packed Inputs: of one task, or with 0, of all. Borrowed. Empty if no task has its own. */
ProtobufCBinaryData shipment_inputs(const shipment *self, uint32_t task);
