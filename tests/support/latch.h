/* Tasks that wait until the test lets them end, so that a fault finds them running.
 *
 * `./task` adds "TASK AGENT ATTEMPT" to the file `starts`, waits in a child with a session of its
 * own, and prints its number. Tasks up to $FREE do not wait. */
#pragma once

#include "tests/support/pool.h"

/* Writes ./task. Call it before the rest. */
void latch_close(void);
void latch_open(void);

/* Until that many attempts have begun to wait. */
void latch_await(int attempts);

/* Until no process is left of the attempts that have waited at that agent. */
void latch_await_end(int agent);

int latch_count_starts(void);

/* Opens the latch, and asks that agent about the last job: it must succeed with one result a task.
 * No attempts may have overlapped, and no process may be left. */
void latch_finish(int agent, int tasks);
