/* What each kind of stored item is for. The numbers of ItemKind are stored, and mean nothing else.
 */
#pragma once

#include <log.pb-c.h>
#include <stdbool.h>

/* The item kinds that a starting agent reads, in the order in which the core needs them. */
#define RESTORED_ITEM_KINDS 7
extern const ItemKind item_kinds_in_restore_order[RESTORED_ITEM_KINDS];

bool item_kind_is_restored(ItemKind item_kind);

/* Items of this kind are erased when the agent gives up its copy of their log. */
bool item_kind_is_in_log(ItemKind item_kind);

/* Items of this kind are versioned by the log's index, and make up the log's snapshot. */
bool item_kind_is_in_snapshot(ItemKind item_kind);

/* Items of this kind are in the snapshot, and are erased when their job is removed. */
bool item_kind_is_job_content(ItemKind item_kind);
