/* Addresses between agents are numeric, as "192.0.2.1:7700" or "[2001:db8::1]:7700". ZeroMQ would
 * resolve a name on the thread that serves every socket. */
#pragma once

#include "common/base/error.h"

#define DEFAULT_PORT "7700"

/* From HOST or HOST:PORT. It may wait for a name server. For g_free. */
char *address_resolve(const char *text, GError **error);

/* The same for a name to dial: of several addresses, the first that takes a connection. */
char *address_resolve_peer(const char *text, GError **error);

bool address_is_numeric(const char *address);
bool address_is_wildcard(const char *address);

/* Dials all of them at once, for under a second, and sets whether each took the connection. */
void address_probe(const char *const *addresses, size_t count, bool *taken);

/* This host's address on the way to `peer`, with the port of `listening`, for g_free. NULL if there
 * is no route, or if the peer is on this host, where any address would do. */
char *address_facing(const char *listening, const char *peer);

/* What peers should dial to reach a listening address: itself, unless it is a wildcard. Then it is
 * the address that leads to `peer`, or, if that is NULL, this host's first other than loopback. */
char *address_to_advertise(const char *listening, const char *peer);
