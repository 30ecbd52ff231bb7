/* The agents of a trace that has its own pool, and those that might join them. */
#pragma once

#include "sim/balance/model/swf_trace.h"

/* Of swf_agent: the trace's, and then those that `added` asks for. That is NULL, or a number of
 * agents like the middling one, or the names of agents to copy, with commas between. */
GArray *trace_agents_new(const swf *trace, const char *added, GError **error);
