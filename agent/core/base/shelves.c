#include "core/base/shelves.h"

static const struct {
    bool in_log;
    bool in_snapshot;
    bool job_content;
} traits[] = {
    [SHELF__MEMBER] = {.in_log = false},
    [SHELF__COST] = {.in_log = false},
    [SHELF__LOG] = {.in_log = true},
    [SHELF__ENTRY] = {.in_log = true},
    [SHELF__LACKED] = {.in_log = true},
    [SHELF__JOB] = {.in_log = true, .in_snapshot = true},
    [SHELF__RECIPE] = {.in_log = true, .in_snapshot = true, .job_content = true},
    [SHELF__ROWS] = {.in_log = true, .in_snapshot = true, .job_content = true},
    [SHELF__RESULT] = {.in_log = true, .in_snapshot = true, .job_content = true},
    [SHELF__SETBACK] = {.in_log = true, .in_snapshot = true, .job_content = true},
    [SHELF__INPUTS] = {.in_log = true, .in_snapshot = true, .job_content = true},
};

/* A log's state comes before its entries, and a job before the list of its inputs. */
const Shelf shelves_in_restore_order[RESTORED_SHELVES] = {
    SHELF__MEMBER, SHELF__LOG, SHELF__ENTRY, SHELF__LACKED, SHELF__JOB, SHELF__INPUTS, SHELF__COST};

bool shelf_is_restored(Shelf shelf)
{
    for (size_t i = 0; i < RESTORED_SHELVES; i++)
        if (shelves_in_restore_order[i] == shelf)
            return true;
    return false;
}

bool shelf_is_in_log(Shelf shelf)
{
    return traits[shelf].in_log;
}

bool shelf_is_in_snapshot(Shelf shelf)
{
    return traits[shelf].in_snapshot;
}

bool shelf_is_job_content(Shelf shelf)
{
    return traits[shelf].job_content;
}
