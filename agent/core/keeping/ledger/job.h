/* A job, as its log's committed records leave it. Every keeper computes the same.
 *
 * Each task is in exactly one place: `waiting`, the `open` set of one grant, or one of the three
 * counts of those that are over. */
#pragma once

#include "core/balancing/sizes.h"
#include "core/base/ids.h"
#include "core/base/spans.h"
#include "core/membership/members.h"

#include <log.pb-c.h>

typedef struct job job;

typedef struct {
    uint64_t id;
    job *job;
    agent_id runner;
    uint32_t boot;
    uint32_t lease_ms;
    spans open;
    spans started; /* as far as is known */
    Ticket ticket; /* not stored; its runner is 0 once the tasks are known to have arrived */

    /* The home's own notes. */
    int64_t granted_us;
    int64_t heard_us;
    bool expiring;
    const member *timed_runner; /* NULL unless all its tasks started when they were granted */
} grant;

struct job {
    job_key key;
    job_id id;
    JobState state; /* but for its `waiting`, `grants` and `tallies`, which are these: */
    spans waiting;
    GPtrArray *grants;
    GPtrArray *tallies;
    uint32_t out; /* tasks in grants */

    /* The home's own notes. */
    uint32_t promised; /* waiting tasks for which a grant is proposed */
    uint32_t offered;  /* tasks that the lineup counts as available */
    Halt announced;    /* to the runners */
    uint64_t turn;
    int64_t since_us; /* when it was submitted or last given out */
    int64_t due_us;   /* the same, put back by the length of its tasks */
    job_sizes sizes;
    GSequenceIter *place;
    struct docket *docket; /* NULL if its tasks go in order */
};

job *job_new(log_id log, const JobState *state);
void job_destroy(job *self);
GBytes *job_pack(const job *self);

/* All its rows are in, it needs no seal, and it has not been removed. Only then do users see it. */
bool job_exists(const job *self);
bool job_is_over(const job *self);
bool job_has_succeeded(const job *self);

/* By its counts, which outlast its removal: it has succeeded, and lost no file on the way. */
bool job_ended_well(const job *self);

/* Neither paused nor waiting for another job. */
bool job_may_start(const job *self);

/* Of the waiting tasks, those that its sample does not hold back. */
uint32_t job_startable(const job *self);

/* Some of its files have been written out nowhere. */
bool job_awaits_delivery(const job *self);

/* The task is waiting, or out with a runner. */
bool job_owes(const job *self, uint32_t task);
void job_drop_owed(const job *self, spans *tasks);

/* The lowest such task; one past the last if there is none. */
uint32_t job_first_owed(const job *self);

uint32_t job_out_at(const job *self, agent_id runner);

/* NULL if the job has no grant with that id. */
grant *job_grant(const job *self, uint64_t id);

/* Takes the tasks. */
grant *job_open_grant(job *self, uint64_t id, agent_id runner, uint32_t boot, spans *tasks);
void job_close_grant(job *self, grant *closed);

/* NULL if the runner has reported nothing on this job. */
Tally *job_tally(const job *self, agent_id runner);
Tally *job_ensure_tally(job *self, agent_id runner);

/* They wait again, or are cancelled if the job is halted. */
void job_requeue(job *self, span tasks);
void job_requeue_all(job *self, const spans *tasks);

/* Cancels what waits. */
void job_halt(job *self, Halt how, const char *reason);

void job_set_reason(job *self, const char *reason);
void job_set_mishap(job *self, const char *mishap);
