/* A connection to the local agent. */
#pragma once

#include "client/pool/client_hooks.h"
#include "client/pool/error_code.h"
#include "core/base/units.h"
#include "core/base/wire_format.h"

#include <control.pb-c.h>

/* For a call that should not hang a script: long enough for a takeover. */
#define USUAL_PATIENCE_US (20 * SECOND)

typedef struct client client;

/* See Call. With both, `agent` is only a first guess at the log's home. */
typedef struct {
    uint64_t agent;
    uint64_t log;
} target;

/* `directory` is a state directory. NULL if no agent is up there. `hooks` must outlive the client.
 */
client *client_connect(const char *directory, const client_hooks *hooks, GError **error);

/* The same for the directory that --dir, which may be NULL, or its defaults name. */
client *client_open(const char *dir_option, const client_hooks *hooks, GError **error);
void client_destroy(client *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(client, client_destroy)

const char *client_directory(const client *self);
const client_hooks *client_get_hooks(const client *self);

/* Whether the program has asked, through its hooks, for the call under way to end. */
bool client_interrupted(const client *self);

/* `body` is any arm of Call. Asks again while the answer says to or the agent restarts, until its
 * patience runs out. The answer is for wire_free; NULL on error. */
Answer *client_ask(client *self, target to, const void *body, int64_t patience_us, GError **error);

/* The members, the local agent first. */
Answer *client_list_agents(client *self, bool with_load, GError **error);

/* A wiped agent comes back under a new id. Its old self is of no interest. */
bool agent_list_has_replaced(const Answer *agent_list, const AgentStatus *agent);
