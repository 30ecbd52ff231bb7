/* Carries out an EFFECT_FETCH: copies a blob from another agent, a few chunks at a time. */
#pragma once

#include "daemon/agent.h"

void fetch_start(agent *host, const blob_effect *wanted);
