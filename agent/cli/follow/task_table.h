/* A job's tasks as a table: each one's values, and what became of it. */
#pragma once

#include "client/pool/client.h"
#include "draw/table_writer.h"

/* All tasks, or only `task`, or only those that failed. Aligned text is cut to what a person reads.
 */
bool task_table_print(client *agent, const JobRef *job, table_format format, uint32_t task,
                      bool only_failed, GError **error);
