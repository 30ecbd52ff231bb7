/* A job's tasks as a table: each one's values, and what became of it. */
#pragma once

#include "client/pool/client.h"
#include "draw/table_writer.h"

/* Prints all tasks, or only `task` if it is not 0, or only those that failed. In aligned text, long
 * values are cut short. */
bool task_table_print(client *agent, const JobRef *job, table_format format, uint32_t task,
                      bool only_failed, GError **error);
