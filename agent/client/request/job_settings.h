/* Checks the name, needs and limits in a job's description, and puts them in its plan and command
 * spec.
 */
#pragma once

#include "common/base/error.h"

#include <model.pb-c.h>
#include <shoal.h>

#define MAX_ATTEMPTS 1000
#define MAX_PRIORITY 1000000

/* `spec` has its needs, and borrows from `job`. */
bool job_settings_apply(const shoal_job *job, JobSpec *spec, CommandSpec *command_spec,
                        GError **error);

/* The part of job_settings_apply that goes by the plan's total. */
bool job_settings_apply_halt(const shoal_job *job, JobSpec *spec, GError **error);
