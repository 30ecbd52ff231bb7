/* The one true history of each log, pieced together from what the agents store and apply.
 *
 * The history checks that an entry is on a majority of disks before any agent acts on it, that no
 * agent ever applies another entry in its place, and that all agents that have applied the same
 * entries have the same jobs. */
#pragma once

#include "sim/faults/recording/run_trace.h"

typedef struct log_history log_history;

/* Told of each record, once, when it is first applied anywhere. */
typedef void log_history_reader(void *owner, log_id log, const Record *record);

log_history *log_history_new(run_trace *journal, log_history_reader *reader, void *owner);
void log_history_destroy(log_history *self);

void log_history_on_step(log_history *self, const machine *at, const event *event, effects caused);

/* How many of the log's entries are committed. */
uint64_t log_history_length(const log_history *self, log_id log);

/* The keepers in force at a committed index. */
const Keepers *log_history_keepers(const log_history *self, log_id log, uint64_t index);

/* True if promise 2 covers the loss of those machines, a bit for each: every log that one of them
 * keeps, or may be about to keep, has three voters and loses no other keeper. */
bool log_history_can_spare(const log_history *self, uint32_t machines);

/* Takes the disk of a machine that is lost for good. The disk still counts towards majorities,
 * since the machine did have what it acknowledged. */
void log_history_mark_lost_machine(log_history *self, machine *lost);
bool log_history_is_lost_machine(const log_history *self, agent_id id);

/* How many voters' disks pass the test, counting the disks of lost machines. */
typedef bool disk_test(const disk *disk, const void *subject);
size_t log_history_count_voters(const log_history *self, const Keepers *keepers, disk_test *test,
                                const void *subject);

static inline bool log_history_majority(const log_history *self, const Keepers *keepers,
                                        disk_test *test, const void *subject)
{
    return log_history_count_voters(self, keepers, test, subject) > keepers->n_voters / 2;
}
