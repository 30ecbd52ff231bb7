/* What a page wants to know, and one snapshot that answers the query. */
#pragma once

#include "client/pool/client.h"
#include "top/polling/task_list_rows.h"

/* Of a task's output, only so much of the end is read. */
#define OUTPUT_TAIL_BYTES (64 * KIB)

typedef enum {
    ABOUT_POOL,
    ABOUT_AGENT,
    ABOUT_TASKS,
    ABOUT_FAILURES,
    ABOUT_STDOUT,
    ABOUT_STDERR,
} snapshot_topic;

/* A query has no padding, so memcmp tells whether it has changed. */
typedef struct {
    uint32_t asker; /* tells one page from another */
    snapshot_topic topic;
    uint64_t agent;
    uint64_t log;
    uint64_t job;
    uint32_t first_task;
    uint32_t last_task;
    uint64_t steps; /* of the trends */
    int64_t step_us;
} query;

typedef struct {
    query asked;
    int64_t at_us;
    char *trouble;   /* why the poll failed, in which case the rest may be missing */
    bool incomplete; /* there is more to read at once */

    Answer *pool;      /* about the pool or an agent: an Inspect of everyone */
    Answer *inspected; /* about an agent */

    /* For the topics that concern a job. */
    JobStatus *job;
    GArray *tasks; /* of task_row, by number */
    GByteArray *output;
    uint64_t skipped_bytes; /* of output, before `output` begins */
} pool_snapshot;

/* Blocks, but tries nothing twice. `known` carries over from one snapshot to the next. */
pool_snapshot *pool_snapshot_read(client *agent, const query *asked, failure_list *known);

void pool_snapshot_destroy(pool_snapshot *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pool_snapshot, pool_snapshot_destroy)
