/* What each kind of stored item is for. The numbers of Shelf are stored, and mean nothing else. */
#pragma once

#include <log.pb-c.h>
#include <stdbool.h>

/* The shelves that a starting agent reads, in the order in which the core needs them. */
#define RESTORED_SHELVES 7
extern const Shelf shelves_in_restore_order[RESTORED_SHELVES];

bool shelf_is_restored(Shelf shelf);

/* Its items are erased when the agent gives up its copy of their log. */
bool shelf_is_in_log(Shelf shelf);

/* Its items are versioned by the log's index, and make up the log's snapshot. */
bool shelf_is_in_snapshot(Shelf shelf);

/* Its items are in the snapshot, and are erased when their job is removed. */
bool shelf_is_job_content(Shelf shelf);
