/* One agent's part in one job, and what can be told from all the parts together. */
#pragma once

#include "cli/history/agent_index.h"

typedef struct {
    uint32_t job; /* the job's position in the attempt log */
    const agent_info *agent;

    /* These describe the agent's attempts that have a start and an end. Times are by the agent's
     * own clock. */
    uint64_t timed;
    int64_t first_at_us, last_at_us;
    uint64_t first_version, last_version;

    uint64_t successes;
    double log_sum, log_squares; /* of the successes' run times in seconds */

    int64_t ahead_us; /* how far the agent's clock was ahead of this machine's during the job */
    bool guessed;     /* `ahead_us` was inferred from the other parts */
} part;

/* clock_alignment.c: sets `ahead_us` and `guessed` in the parts of one job. `now_at_us` is by this
 * machine's clock. */
void parts_align(part *parts, size_t count, int64_t submitted_at_us, int64_t now_at_us);

/* agent_speeds.c: the speed of a slot of each agent in the index, in no unit. For g_free. The parts
 * of a job must be adjacent. */
double *parts_speeds(const part *parts, size_t count, const agent_index *agents);
