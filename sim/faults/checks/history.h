/* The one true history of each log, pieced together from what the agents store and apply.
 *
 * It checks that an entry is on a majority of disks before anyone acts on it, that no agent ever
 * applies another in its place, and that all who have applied as much have the same jobs. */
#pragma once

#include "sim/faults/recording/journal.h"

typedef struct history history;

/* Told of each record, once, when it is first applied anywhere. */
typedef void history_reader(void *owner, log_id log, const Record *record);

history *history_new(journal *journal, history_reader *reader, void *owner);
void history_destroy(history *self);

void history_on_step(history *self, const machine *at, const event *event, effects caused);

/* How many of the log's entries are committed. */
uint64_t history_length(const history *self, log_id log);

/* In force at a committed index. */
const Keepers *history_keepers(const history *self, log_id log, uint64_t index);

/* True if promise 2 covers the loss of those machines, a bit for each: every log that one of them
 * keeps, or may be about to, has three voters and loses no other keeper. */
bool history_can_spare(const history *self, uint32_t machines);

/* Takes the disk of a machine that is lost for good: what it acknowledged, it did have. */
void history_bury(history *self, machine *lost);
bool history_has_buried(const history *self, agent_id id);

/* How many voters' disks, buried or not, pass the test. */
typedef bool disk_test(const disk *disk, const void *subject);
size_t history_count_voters(const history *self, const Keepers *keepers, disk_test *test,
                            const void *subject);

static inline bool history_majority(const history *self, const Keepers *keepers, disk_test *test,
                                    const void *subject)
{
    return history_count_voters(self, keepers, test, subject) > keepers->n_voters / 2;
}
