/* The host of one node: it turns what happens into events, and effects into deeds. */
#pragma once

#include "core/node.h"
#include "daemon/calls/control.h"
#include "daemon/files/couriers.h"
#include "daemon/files/warehouse.h"
#include "daemon/mesh/relay.h"
#include "daemon/options.h"
#include "daemon/store/archive.h"
#include "daemon/store/blob_reader.h"
#include "daemon/store/erasure.h"
#include "daemon/wardens.h"

typedef struct calls calls;
typedef struct upkeep upkeep;

typedef struct {
    const agent_options *options;
    Member *identity;
    int64_t started_us;
    node *node;

    loop *loop;
    store *store;
    archive *archive;
    erasures *erasures;
    blobs *blobs;
    blob_reader *blob_reader;
    warehouse *warehouse;
    couriers *couriers;
    mesh *mesh;
    relay *relay;
    wardens *wardens;
    control *control;
    calls *calls;
    upkeep *upkeep;

    GQueue inbox; /* events that wait their turn, since one effect may cause the next event */
    GQueue held;  /* messages that wait for a sync */
    bool stirred; /* the node has had an event since its last tick */
    int64_t tick_us;
    uint64_t arriving_bytes; /* of the downloads under way, for a submitter's progress */
    bool stopping;
} agent;

/* Serves until it is told to stop. */
void agent_serve(agent *self);

/* Not from within an effect, and not while the store is failing. */
void agent_step(agent *self, const event *event);

/* Steps it soon. The event must point to nothing. */
void agent_post(agent *self, event event);

/* These three take the agent as `owner`. They are for the parts that cause events. */
void agent_on_frame(void *owner, lane lane, ProtobufCBinaryData packed);
void agent_on_ended(void *owner, uint32_t slot, const Result *result);
void agent_on_kept(void *owner, uint64_t blob, bool kept);

void agent_on_damaged(agent *self, const Blob *blob);

void agent_clear_queues(agent *self);
