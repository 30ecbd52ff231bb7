/* Checks the name, needs and limits in a job's description, and puts them in the job spec and the
 * command spec. */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>
#include <shoal.h>

#define MAX_ATTEMPTS 1000
#define MAX_PRIORITY 1000000

/* `spec->needs` must point to a Resources to fill in. `spec` borrows from `job`. */
bool job_settings_apply(const shoal_job *job, JobSpec *spec, CommandSpec *command_spec,
                        GError **error);

/* The part of job_settings_apply that depends on the job spec's total. */
bool job_settings_apply_halt(const shoal_job *job, JobSpec *spec, GError **error);
