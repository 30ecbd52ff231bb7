/* Puts the agent's messages into the plain structs of shoal.h. */
#pragma once

#include <control.pb-c.h>
#include <glib.h>
#include <shoal.h>

/* The structs that these two return point to blocks that are added to `memory`, an array that frees
 * its elements with g_free. */
shoal_status public_status(const JobStatus *job, GPtrArray *memory);

/* The returned struct also borrows from `result` and `row`. */
shoal_result public_result(const Result *result, ProtobufCBinaryData row, GPtrArray *memory);
