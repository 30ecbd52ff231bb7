/* The logs that this agent keeps. */
#pragma once

#include "core/keeping/log_replica.h"
#include "core/membership/gossip.h"

typedef struct logs logs;

logs *logs_new(context *context, gossip *gossip, runtime_model *runtime_model, uint32_t keepers);
void logs_destroy(logs *self);

/* Items come in item_kinds_in_restore_order, each with its body unpacked. Call logs_resume after
 * the last. */
void logs_restore(logs *self, const Item *item, const void *body);
void logs_resume(logs *self);

/* An array of replica. */
const GPtrArray *logs_all(const logs *self);

/* NULL if this agent keeps no copy of the log; for logs_home, if this agent is not the home. */
replica *logs_find(const logs *self, log_id log);
home *logs_home(const logs *self, log_id log);

output_replication *logs_output_replication(const logs *self);

/* Gets another copy of the blob, if this agent keeps the job. */
void logs_on_damaged(logs *self, const OutputBlob *blob);

/* Answers the call with a log that takes new jobs here, starting a new log if need be. */
void logs_open(logs *self, uint64_t call);

void logs_on_raft(logs *self, member *from, const Raft *message, const Payload *payload);

/* This agent votes in a log, and another agent that is staying could take its place, or runners
 * need this agent for their leases. */
bool logs_must_hand_over(const logs *self);

/* See replica_tick. */
void logs_tick(logs *self);
void logs_flush(logs *self);
