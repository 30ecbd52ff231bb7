/* This agent's copy of one log: Raft driving a job table, and a home while it leads. */
#pragma once

#include "core/keeping/home/home.h"

typedef struct {
    log_id log;
    raft *raft;
    job_table *job_table;
    home *home; /* NULL unless this agent is the home */

    /* Private. */
    context *context;
    output_replication *replication;
    runtime_model *runtime_model;
    uint32_t wanted_keepers;
    int64_t review_us;
    uint64_t reviewed_revision;
} replica;

replica *replica_new(context *context, output_replication *replication,
                     runtime_model *runtime_model, log_id log, uint32_t keepers);
void replica_destroy(replica *self);

/* This agent is the home, and a majority of the voters is up. Any other copy may be out of date. */
bool replica_is_current(const replica *self);

/* What this copy says of the job can be relied on: the copy is current, or the job has
 * succeeded. */
bool replica_is_sure_of(const replica *self, const job *job);

void replica_on_raft(replica *self, member *from, const Raft *message, const Payload *payload);

/* A tick has two halves, and tasks are given out between them: replica_tick lets the home do its
 * timed work, and replica_flush sends all that was proposed in one batch. */
void replica_tick(replica *self);
void replica_flush(replica *self);
