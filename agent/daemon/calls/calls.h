/* Answers calls, from commands here and from other agents, and relays those that another agent
 * must answer. A relayed call is never relayed again. */
#pragma once

#include "daemon/calls/control.h"
#include "daemon/files/fetcher.h"
#include "daemon/store/archive.h"
#include "daemon/store/blob_reader.h"
#include "daemon/upkeep/upkeep.h"
#include "daemon/warden/wardens.h"

typedef struct calls calls;

/* What the handlers of calls read and use. */
typedef struct {
    const agent_options *options;
    const Member *identity;
    int64_t started_us;
    const node *node;

    loop *loop;
    inbox *inbox;
    control *control;
    mesh *mesh;
    relay *relay;

    store *store;
    archive *archive;
    blobs *blobs;
    blob_reader *blob_reader;
    warehouse *warehouse;

    const fetcher *fetcher;
    const wardens *wardens;
    upkeep *upkeep;
} call_parts;

calls *calls_new(const call_parts *parts);
void calls_destroy(calls *self);

void calls_on_local(calls *self, uint64_t client, ProtobufCBinaryData packed);
void calls_on_relayed(calls *self, lane lane, const Relay *relayed);

void calls_on_reply(calls *self, const reply_effect *reply);

int64_t calls_tick(calls *self);
