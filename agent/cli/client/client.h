/* A command's connection to its agent. */
#pragma once

#include "common/error.h"
#include "core/base/units.h"
#include "core/base/wire.h"

#include <control.pb-c.h>
#include <signal.h>

/* For a call that should not hang a script: long enough for a takeover. */
#define USUAL_PATIENCE_US (20 * SECOND)

typedef struct client client;

/* See Call. With both, `agent` is only a first guess at the log's home. */
typedef struct {
    uint64_t agent;
    uint64_t log;
} target;

/* `directory` is a state directory. NULL if no agent is up there. */
client *client_connect(const char *directory, GError **error);

/* The same for the directory that --dir, which may be NULL, or its defaults name. */
client *client_open(const char *dir_option, GError **error);
void client_destroy(client *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(client, client_destroy)

const char *client_directory(const client *self);

/* `body` is any arm of Call. Asks again while the answer says to or the agent restarts, until its
 * patience runs out. The answer is for wire_free; NULL on error. */
Answer *client_ask(client *self, target to, const void *body, int64_t patience_us, GError **error);

/* The members, the local agent first. */
Answer *client_roll(client *self, bool gauged, GError **error);

/* A wiped agent comes back under a new id. Its old self is of no interest. */
bool roll_has_replaced(const Answer *roll, const AgentStatus *agent);

/* Set this from a signal handler, and a call that is waiting fails. */
extern volatile sig_atomic_t client_interrupted;
