/* The orders of jobs: which is served first, and which is listed first. */
#pragma once

#include <model.pb-c.h>

/* A job's claim to the next free slot. A caller leaves 0 in what it does not go by. */
typedef struct {
    int32_t priority;   /* the highest goes first, */
    uint32_t tasks_out; /* then the job with the fewest tasks given out, */
    int64_t due_us;     /* then the one whose turn came earliest */
} job_rank;

/* Negative if `first` is served before `second`, and 0 if they tie. */
static inline int job_rank_compare(job_rank first, job_rank second)
{
    if (first.priority != second.priority)
        return first.priority > second.priority ? -1 : 1;
    if (first.tasks_out != second.tasks_out)
        return first.tasks_out < second.tasks_out ? -1 : 1;
    return (first.due_us > second.due_us) - (first.due_us < second.due_us);
}

/* Negative if `first` was submitted later than `second`. */
static inline int job_compare_newest_first(const JobSpec *first, const JobSpec *second)
{
    return (first->submitted_at_us < second->submitted_at_us) -
           (first->submitted_at_us > second->submitted_at_us);
}
