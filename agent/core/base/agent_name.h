/* What the names in a job's --on refer to. */
#pragma once

#include <model.pb-c.h>
#include <stdbool.h>

/* The agent has that name, or that label. */
bool agent_is_called(const Member *agent, const char *name);
