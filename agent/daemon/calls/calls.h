/* Answers calls, from commands here and from other agents, and relays those that another agent
 * must answer. A relayed call is never relayed again. */
#pragma once

#include "daemon/agent.h"

calls *calls_new(void);
void calls_destroy(calls *self);

/* `owner` is the agent. */
void calls_on_local(void *owner, uint64_t client, ProtobufCBinaryData packed);
void calls_on_relayed(agent *host, lane lane, const Relay *relayed);

void calls_on_reply(agent *host, const reply_effect *reply);

int64_t calls_tick(agent *host);
