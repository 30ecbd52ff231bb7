#include "daemon/store/item_kinds.h"

#include <glib.h>

const item_kind item_kinds[] = {
    {.shelf = SHELF__MEMBER},
    {.shelf = SHELF__LOG},
    {.shelf = SHELF__ENTRY},
    {.shelf = SHELF__LACKED, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__JOB, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__RECIPE, .on_job_removal = REMOVAL_ERASES},
    {.shelf = SHELF__ROWS, .on_job_removal = REMOVAL_PURGES, .purge_batch = 8},
    {.shelf = SHELF__RESULT, .on_job_removal = REMOVAL_PURGES, .purge_batch = 500},
    {.shelf = SHELF__SETBACK, .on_job_removal = REMOVAL_PURGES, .purge_batch = 500},
    {.shelf = SHELF__INPUTS},
    {.shelf = SHELF__COST},
};

const size_t item_kind_count = G_N_ELEMENTS(item_kinds);
