/* One grant, as its runner holds it. Each task is held, or running, or owed to the home in one of
 * three ways: as a result, as returned, or as passed on. */
#pragma once

#include "core/data/supply.h"

typedef struct {
    Result *result;
    int64_t sent_us; /* 0 if not yet reported */
    int64_t keep_us; /* when the keepers were last asked to copy its output */
    GArray *kept_by;
    uint32_t refusals; /* a bit for each voter that has no room for it */
} owed_result;

typedef struct {
    Inputs *inputs;          /* NULL if there are none */
    holding *const *parcels; /* one for each file */
} pinned_inputs;

typedef struct {
    log_id log;
    job_key job;
    job_id id;
    uint64_t grant;
    agent_id giver;
    Plan *plan;
    GBytes *recipe;
    GArray *inputs; /* of pinned_inputs: the shared, then each task's own; NULL if it has none */
    whereabouts where;
    double size; /* of its first task, as its home expected it; or 0 */
    int64_t received_us;
    int64_t patience_us; /* after which its held tasks are offered to others */
    int64_t served_us;   /* when a task of it last started */

    int64_t lease_until_us;
    uint32_t lease_ms;
    bool closed; /* the home wants no more word of it */

    spans held;
    spans running;
    GArray *results; /* of owed_result */
    spans returned;
    spans passed;
    Ticket ticket;     /* for `passed` */
    int64_t report_us; /* when what is owed should be reported */

    /* Private. */
    spans tasks;
    GBytes *rows;
    uint32_t *offsets;
    depot *depot;
    GPtrArray *pinned;
} batch;

/* NULL if the rows do not match the tasks. */
batch *batch_new(const context *core, const Transfer *transfer, GBytes *recipe,
                 ProtobufCBinaryData rows);
void batch_destroy(batch *self);

GBytes *batch_row(const batch *self, uint32_t task);

/* With 0 for the task, the shared ones. */
pinned_inputs batch_inputs(const batch *self, uint32_t task);

/* Its lease is not about to run out. */
bool batch_may_start(const batch *self, int64_t now_us);

void batch_owe_result(batch *self, const Result *result, int64_t report_us);

/* Makes a failure of a result whose long output cannot be kept; or, if that output is `lost`, a
 * lost attempt. */
void batch_forfeit(batch *self, owed_result *owed, bool lost, context *core);

/* Of long output: the keepers must be asked again. */
void batch_forget_copies(batch *self);

/* How many of the results that it owes could halt their job. */
uint32_t batch_count_halting(const batch *self);

/* Gives back every held task. */
void batch_return(batch *self, int64_t now_us);

/* The same with only the last `count`. */
void batch_return_last(batch *self, uint32_t count, int64_t now_us);

/* Gives the last `count` held tasks to the ticket's holder. One such gift at a time. */
void batch_pass(batch *self, uint32_t count, const Ticket *ticket, int64_t now_us);

/* Forgets whatever the home no longer expects. */
void batch_keep_only(batch *self, const spans *open, context *core);

bool batch_owes(const batch *self);
