/* How the store treats each kind of item. The kinds' numbers are stored, but neither the numbers
 * nor their order mean anything. */
#pragma once

#include "core/base/item_kinds.h"

/* What the removal of a job does to items of a kind. */
typedef enum {
    REMOVAL_KEEPS,  /* the items belong to no job, or the core erases them itself */
    REMOVAL_ERASES, /* at once */
    REMOVAL_PURGES, /* a few at a time, since there may be millions */
} removal_rule;

typedef struct {
    ItemKind item_kind;
    removal_rule on_job_removal;
    unsigned purge_batch; /* for REMOVAL_PURGES: a few milliseconds' worth of items */
} item_storage_rule;

/* Every kind of item. The kinds that the core restores are in the order that the core needs. */
extern const item_storage_rule item_kinds[];
extern const size_t item_kind_count;
