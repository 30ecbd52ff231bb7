/* What an agent watches besides its work: the machine's other load, its owner's wishes, its own
 * address, its log, and its past load. */
#pragma once

#include "common/load_history.h"
#include "daemon/base/event_inbox.h"
#include "daemon/files/input_store.h"
#include "daemon/mesh/call_relay.h"
#include "daemon/options/options.h"
#include "daemon/store/store.h"

typedef struct upkeep upkeep;

typedef struct {
    const agent_options *options;
    int64_t started_us;
    const node *node;
    inbox *inbox;
    const store *store;
    input_store *input_store;
    mesh *mesh;
    relay *relay;
} upkeep_parts;

/* Once the node has started. */
upkeep *upkeep_new(const upkeep_parts *host);
void upkeep_destroy(upkeep *self);

/* Rides on the core's beat, and so costs an idle agent no wake-up. */
void upkeep_tick(upkeep *self);

/* It holds across restarts. 0 ends it. */
bool upkeep_go_away(upkeep *self, int64_t for_us, GError **error);

/* Greets that address, from one of this host's that it can answer. */
void upkeep_meet(upkeep *self, const char *address);

/* Up to the node's last tick. */
const load_history *upkeep_history(upkeep *self);

/* That peers cannot dial this agent, and what to do; NULL if they can. */
const char *upkeep_trouble(const upkeep *self);
