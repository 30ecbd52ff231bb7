/* One agent's decisions, as a state machine: events in, effects out. It does no I/O and reads no
 * clock, so the daemon and the simulator run the very same code.
 *
 * Events only change state, or answer at once. Work is started and batches are sent at a tick. So a
 * host delivers all the events that it has, then one EVENT_TICK, and another when that asks. */
#pragma once

#include "core/balancing/balancer.h"
#include "core/base/shelves.h"
#include "core/settings.h"

typedef struct node node;

typedef struct {
    enum {
        EVENT_TICK,
        EVENT_RESTORE, /* `item`; each that shelf_is_restored, in order, before all but
                          EVENT_STOCKED */
        EVENT_RESUME,  /* after the last of them */
        EVENT_MESSAGE, /* `message`, from wire_unpack */
        EVENT_ENDED,   /* `slot`, `result` */
        EVENT_FETCHED, /* `blob`, `verdict` */
        EVENT_DAMAGED, /* `damaged`: this agent has no sound copy of that blob */
        EVENT_STOCKED, /* `parcel` is here */
        EVENT_OFFERED, /* `job` is being submitted, maybe with `parcel`; or with `last`, no longer
                        */
        EVENT_CRAMPED, /* `bytes` more are wanted on the disk */
        EVENT_SPOILT,  /* `parcel` is no longer here */
        EVENT_PULLED,  /* `parcel`, `verdict` */
        EVENT_OPEN,    /* `call`: which log takes new jobs here? */
        EVENT_RECORD,  /* `call`, `log`, `record`: a user's submit or order */
        EVENT_ADOPT,   /* `log`: become its only voter */
        EVENT_FORGET,  /* `agent` is gone for good */
        EVENT_CROWDED, /* `cores`: of its slots, those that other work has used since the last */
        EVENT_AWAY,    /* `until_us`: start no task before then */
        EVENT_MEET,    /* `address`: join whoever has it */
        EVENT_MOVED,   /* `address`: this agent's, from now on */
        EVENT_LEAVE,   /* take no more work, and hand over */
        EVENT_STOP,    /* the last event */
    } kind;
    const Item *item;
    const Message *message;
    uint32_t slot;
    const Result *result;
    uint64_t blob;
    const Blob *damaged;
    parcel parcel;
    pull_verdict verdict;
    job_key job;
    bool last;
    uint64_t bytes;
    uint64_t call;
    log_id log;
    agent_id agent;
    const Record *record;
    double cores;
    int64_t until_us;
    const char *address;
} event;

node *node_new(const settings *settings, int64_t now_us);
void node_destroy(node *self);

/* The effects are valid until the next step. Their `tick_us` counts only after a tick. */
effects node_step(node *self, int64_t now_us, const event *event);

/* For looking only. */
const members *node_members(const node *self);
const logs *node_logs(const node *self);
const runner *node_runner(const node *self);
const balancer *node_balancer(const node *self);
const Load *node_load(const node *self);
const pace *node_pace(const node *self);

/* It has been told to leave, and could now stop without loss. */
bool node_is_drained(const node *self);
