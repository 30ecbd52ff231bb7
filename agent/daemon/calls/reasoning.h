/* An agent's latest balancing decision, as users see it. */
#pragma once

#include "daemon/agent.h"

/* For wire_free. */
Reasoning *describe_reasoning(const agent *host);

/* Of a gauge's level. */
static inline Level describe_level(int level)
{
    return level == HEAVY    ? LEVEL__LEVEL_HEAVY
           : level == MIDDLE ? LEVEL__LEVEL_MIDDLE
                             : LEVEL__LEVEL_LIGHT;
}
