/* Gets this agent its copies of long output, and of parcels. */
#pragma once

#include "daemon/agent.h"

/* Each ends in an event. */
void fetch_blob(agent *host, const blob_effect *wanted);
void fetch_parcel(agent *host, const parcel_effect *wanted);
