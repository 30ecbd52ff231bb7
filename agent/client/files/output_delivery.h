/* Writes the files that a job's tasks made into a directory, in the order of their results, and
 * tells the job's log how far it has come. To do any of it twice does no harm. */
#pragma once

#include "client/pool/client.h"

typedef struct delivery delivery;

/* Of what is still owed to the directory that the job was submitted from. NULL if that is not on
 * this machine; it is an error if it should be. */
delivery *delivery_resume(client *agent, const JobStatus *job, GError **error);

/* Of everything, to any directory. */
delivery *delivery_afresh(client *agent, const JobStatus *job, const char *directory,
                          GError **error);

void delivery_destroy(delivery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(delivery, delivery_destroy)

/* Writes all that there is so far, unless another process here is doing so. `job` is the latest
 * that is known. A file that cannot be written is a delivery error, and no error. */
bool delivery_advance(delivery *self, const JobStatus *job, GError **error);

/* Writes one task's files, and records nothing. */
bool delivery_take_task(delivery *self, uint32_t task, GError **error);

uint64_t delivery_file_count(const delivery *self);

/* The first, or NULL. */
const char *delivery_first_error(const delivery *self);
