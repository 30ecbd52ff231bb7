/* The limits that `ulimit` sets, on their way from a submitter to its tasks. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <sys/resource.h>

/* A zeroed struct holds no limits. */
typedef struct {
    Limit limits[RLIMIT_NLIMITS];
    size_t count;
} process_limits;

/* This process's limits, except those on priority, which the agent decides. */
process_limits process_limits_own(void);

/* The changes that give a child of this process the command spec's limits, as far as this process's
 * hard limits allow. Sets *lacking to the name of a limit that has to stay lower, or to NULL. */
process_limits process_limits_for(const CommandSpec *command_spec, const char **lacking);

/* Makes only system calls, so it is safe after vfork. */
void process_limits_apply(const process_limits *self);

/* For an agent that a command starts on demand: undoes the command's limits and affinity, as far as
 * the process may. Also safe after vfork. */
void process_limits_lift(void);
