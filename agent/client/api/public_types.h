/* Puts the agent's messages into the plain structs of shoal.h. */
#pragma once

#include <control.pb-c.h>
#include <glib.h>
#include <shoal.h>

/* Both add the memory that their result points to to `memory`, which frees with g_free. */
shoal_status public_status(const JobStatus *job, GPtrArray *memory);

/* This one also borrows from `result` and `row`. */
shoal_result public_result(const Result *result, ProtobufCBinaryData row, GPtrArray *memory);
