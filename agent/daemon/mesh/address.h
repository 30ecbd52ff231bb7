/* Addresses between agents are numeric, as "192.0.2.1:7700" or "[2001:db8::1]:7700". ZeroMQ would
 * resolve a name on the thread that serves every socket. */
#pragma once

#include "common/base/error.h"

#define DEFAULT_PORT "7700"

/* Resolves HOST or HOST:PORT, and may wait for a name server. For g_free. */
char *address_resolve(const char *text, GError **error);

/* Resolves a name to dial. Of several addresses, picks the first that accepts a connection. */
char *address_resolve_peer(const char *text, GError **error);

bool address_is_numeric(const char *address);
bool address_is_wildcard(const char *address);

/* Dials all the addresses at once, for under a second. `taken` tells which accepted a connection.
 */
void address_probe(const char *const *addresses, size_t count, bool *taken);

/* This host's address on the way to `peer`, with the port of `listening`, for g_free. NULL if there
 * is no route, or if the peer is on this host, where any address would do. */
char *address_facing(const char *listening, const char *peer);

/* The address that peers should dial: `listening` itself, unless that is a wildcard. For a
 * wildcard, the result is this host's address on the way to `peer` or, if `peer` is NULL, this
 * host's first address other than loopback. */
char *address_to_advertise(const char *listening, const char *peer);
