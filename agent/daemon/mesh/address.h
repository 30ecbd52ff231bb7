/* Addresses between agents are numeric, as "192.0.2.1:7700" or "[2001:db8::1]:7700". ZeroMQ would
 * resolve a name on the thread that serves every socket. */
#pragma once

#include "common/error.h"

#define DEFAULT_PORT "7700"

/* From HOST or HOST:PORT. It may wait for a name server. For g_free. */
char *address_resolve(const char *text, GError **error);

bool address_is_numeric(const char *address);

/* What peers should dial to reach a listening address: itself, unless it is a wildcard. Then it is
 * the address that leads to `peer`, or, if that is NULL, this host's first other than loopback. */
char *address_to_advertise(const char *listening, const char *peer);
