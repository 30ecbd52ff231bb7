/* What a keeper does while it leads its log: it gives out tasks, takes in results, renews and ends
 * leases, and sees that the log has good keepers. Nothing here is stored; a new home starts from
 * the ledger alone. */
#pragma once

#include "core/keeping/home/home_job.h"
#include "core/keeping/ledger/ledger.h"
#include "core/keeping/raft/raft.h"
#include "core/runtimes/pace.h"

typedef struct home home;

home *home_new(context *context, pace *pace, log_id log, raft *raft, ledger *ledger);

/* Refuses the calls that are still open. */
void home_destroy(home *self);

/* Proposes a user's record, and answers the call once it is applied. */
void home_record(home *self, uint64_t call, const Record *record);

/* Proposes to give the ticket's holder up to `count` tasks: the first that wait, or those `chosen`
 * from the job's docket. It is answered once that is applied. */
void home_give(home *self, job *job, uint32_t count, spans chosen, const Ticket *ticket);

/* Of home_job: the jobs with tasks that could be given out now, in fair order: the highest
 * priority, then the fewest tasks out, then the earliest due. */
GSequence *home_lineup(const home *self);

/* NULL if the ledger has no such job. */
home_job *home_find_job(const home *self, job_key key);

/* How many tasks the lineup offers. */
uint64_t home_waiting(const home *self);

void home_on_applied(home *self, uint64_t index, const Record *record, job *job);
void home_on_report(home *self, const member *from, uint32_t boot, const Report *report);
void home_on_inquiry(home *self, const member *from, const Inquiry *inquiry);
void home_on_verdict(home *self, const Verdict *verdict);
void home_tick(home *self);
