/* The limits that `ulimit` sets, on their way from a submitter to its tasks. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <sys/resource.h>

/* Zero is none. */
typedef struct {
    Limit limits[RLIMIT_NLIMITS];
    size_t count;
} process_limits;

/* This process's, less those on priority, which is the agent's to decide. */
process_limits process_limits_own(void);

/* The changes that give a child of this process the command spec's limits, as far as its own hard
 * limits allow. Sets *lacking to the name of one that they keep lower, or to NULL. */
process_limits process_limits_for(const CommandSpec *command_spec, const char **lacking);

/* Makes only system calls, so it is safe after vfork. */
void process_limits_apply(const process_limits *self);

/* For an agent that some command starts in passing: undoes that command's limits and affinity, as
 * far as the process may. Likewise safe. */
void process_limits_lift(void);
