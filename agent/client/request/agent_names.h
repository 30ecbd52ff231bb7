/* The names and labels that --on gives. */
#pragma once

#include "client/pool/client.h"

/* Refuses a name or label that no agent of the pool has, whether up or down. */
bool agent_names_check(client *agent, const JobSpec *spec, GError **error);
