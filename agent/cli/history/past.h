/* The attempts of some jobs, fetched from their keepers. They wait in a temporary file, since the
 * agents' clocks and speeds are known only once all have been seen. */
#pragma once

#include "cli/history/part.h"
#include "draw/report/chronicle.h"

typedef struct past past;

typedef struct {
    uint32_t job; /* its place among those that were recalled */
    uint32_t task, attempt;
    uint32_t agent, giver; /* in the census; the giver may be NO_AGENT */
    fate fate;
    bool superseded;
    int64_t started_at_us; /* by this machine's clock, and within its job's span */
    int64_t run_us;        /* 0 if only its runner's last word is known */
    uint64_t peak_bytes;
} deed;

/* From the first start to the last end, by this machine's clock. */
typedef struct {
    int64_t first_at_us, last_at_us;
} period;

/* Borrows both. */
past *past_new(client *agent, census *agents, GError **error);
void past_destroy(past *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(past, past_destroy)

bool past_recall(past *self, const JobStatus *job, GError **error);

period past_period(const past *self, uint32_t job);

/* Of part. */
const GArray *past_parts(const past *self);

/* Once all jobs are recalled. */
typedef void deed_visitor(void *data, const deed *done);
bool past_visit(const past *self, uint32_t job, deed_visitor *visit, void *data, GError **error);

/* The agents that count, and their places among themselves. */
typedef struct {
    uint32_t count;
    uint32_t *places; /* for each of the census; NO_AGENT if it does not count */
    double *speeds;   /* likewise; the fastest that counts has 1 */
} crew;

/* Those that ran an attempt, and those that are up and have slots, unless `job` cannot use them.
 * It may be NULL. */
crew past_crew(const past *self, const JobStatus *job);
void crew_clear(crew *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(crew, crew_clear)
