/* Tasks give way to the machine's owner, and to the agent that must renew their leases. */
#pragma once

#include <stdbool.h>

#define TASK_NICENESS 10
#define PRIORITY_RETRY_MS 110

/* For this process and all that it starts. */
void priority_lower_io(void);

/* Where Linux shares the processor out by session, a task's own niceness counts only within its
 * warden's. The kernel takes one such change in 100 ms from the whole machine: false if it is to be
 * tried again. */
bool priority_lower_session(void);
