#include "daemon/store/item_kinds.h"

#include <glib.h>

const item_kind item_kinds[] = {
    {.shelf = SHELF__MEMBER},
    {.shelf = SHELF__LOG, .in_log = true},
    {.shelf = SHELF__ENTRY, .in_log = true},
    {.shelf = SHELF__LACKED, .in_log = true, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__JOB, .in_log = true, .versioned = true, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__RECIPE, .in_log = true, .versioned = true, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__ROWS,
     .in_log = true,
     .versioned = true,
     .on_job_removal = REMOVAL_PURGES,
     .purge_batch = 8},
    {.shelf = SHELF__RESULT,
     .in_log = true,
     .versioned = true,
     .on_job_removal = REMOVAL_PURGES,
     .purge_batch = 500},
    {.shelf = SHELF__SETBACK,
     .in_log = true,
     .versioned = true,
     .on_job_removal = REMOVAL_PURGES,
     .purge_batch = 500},
    {.shelf = SHELF__INPUTS, .in_log = true, .versioned = true},
    {.shelf = SHELF__COST},
};

const size_t item_kind_count = G_N_ELEMENTS(item_kinds);
