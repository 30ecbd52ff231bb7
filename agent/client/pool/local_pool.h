/* The agents that `shoal up` runs in the background: the first in the state directory itself, so
 * that commands talk to it, and the others in its folder agents/. */
#pragma once

#include "client/pool/client.h"

/* For g_free. */
char *local_pool_directory(const char *root, uint32_t index);

/* How many there have been; at least 1. */
uint32_t local_pool_size(const char *root);

/* The key file that they use. For g_free. */
char *local_pool_key_path(const char *root);

/* Starts those of the first `count` that are not up, each as it last ran, but with `options` added.
 * Returns once all know all, with how many it started; -1 on error. */
int local_pool_start(const char *root, uint32_t count, const char *const *options,
                     const client_hooks *hooks, GError **error);

/* Connects to the agent, starting the pool and saying so if it is not up. */
client *local_pool_demand(const char *dir_option, const client_hooks *hooks, GError **error);
