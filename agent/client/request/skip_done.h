/* --skip-done: a row is left out if an earlier job has done the same work, or is still doing it.
 * The same work is the same command with the same values, at any position among the rows, in the
 * same directory, with the same settings (see settings_fingerprint.h), and with the same content in
 * its scripts and its --in files. */
#pragma once

#include "client/request/job_request.h"

/* Drops such rows from a request that has its command spec and its agent, and fills in the
 * request's `skipped_from` and `relies_on`. `kind` is the job spec's kind. */
bool skip_done(request *asked, uint64_t kind, GError **error);
