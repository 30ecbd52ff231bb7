/* The agents of a trace that has its own pool, and those that might join them. */
#pragma once

#include "sim/balance/model/swf_trace.h"

/* Returns an array of swf_agent: the trace's agents, and then those that `added` asks for. `added`
 * is NULL, or a number of agents like the median one, or the names of agents to copy, with commas
 * between. */
GArray *trace_agents_new(const swf *trace, const char *added, GError **error);
