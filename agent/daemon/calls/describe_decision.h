/* An agent's latest balancing decision, as users see it. */
#pragma once

#include "core/node_state_machine.h"

#include <control.pb-c.h>

/* For wire_free. */
Reasoning *describe_reasoning(const node *node, int64_t started_us);

/* Converts a load reading's level to the Level of the schema. */
static inline Level describe_level(int level)
{
    return level == HEAVY    ? LEVEL__LEVEL_HEAVY
           : level == MIDDLE ? LEVEL__LEVEL_MIDDLE
                             : LEVEL__LEVEL_LIGHT;
}
