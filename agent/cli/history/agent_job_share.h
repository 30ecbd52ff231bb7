/* One agent's part in one job, and what can be told from all the parts together. */
#pragma once

#include "cli/history/agent_index.h"

typedef struct {
    uint32_t job; /* its place among those that were recalled */
    const agent_info *agent;

    /* Of its attempts that have a start and an end. Times are by its own clock. */
    uint64_t timed;
    int64_t first_at_us, last_at_us;
    uint64_t first_version, last_version;

    uint64_t successes;
    double log_sum, log_squares; /* of their seconds */

    int64_t ahead_us; /* its clock, of this machine's, while it ran the job */
    bool guessed;     /* that was inferred from the other parts */
} part;

/* clock_alignment.c: sets the last two fields of one job's parts. `now_at_us` is by this machine's
 * clock. */
void parts_align(part *parts, size_t count, int64_t submitted_at_us, int64_t now_at_us);

/* agent_speeds.c: the speed of a slot of each of the agent index's agents, in no unit. For g_free.
 * The parts of a job lie together. */
double *parts_speeds(const part *parts, size_t count, const agent_index *agents);
