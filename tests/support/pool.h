/* Real agents on loopback, in a test's scratch directory.
 *
 * Agent N is called aN. Its state is in aN/, what it says in aN.log, and its process id in aN.pid.
 * SHOAL_DIR names a0; `--dir aN` reaches another. The key is in pool.key. */
#pragma once

#include "tests/support/shell.h"

#include <stdbool.h>

/* A checked fixture, in place of shell_enter's. Leaving stops the agents, and fails the test if a
 * sanitizer has spoken in any of them. */
void pool_enter(void);
void pool_leave(void);

/* Starts a0 onwards with those options, and waits until all know all. */
void pool_start(int agents, const char *options);

/* Starts one, new or again, and waits until it answers. It joins through any that is up, and comes
 * back at the address that it had. */
void pool_start_agent(int index, const char *options);

/* The same, as the arguments of a command that ends by becoming them. */
void pool_start_agent_under(const char *wrapper, int index, const char *options);

/* The same, but to this one the folder `hidden` is empty. False, with none started, if this user
 * may not make mount namespaces. */
bool pool_start_blinkered_agent(int index, const char *options);

/* Waits until every agent that is up has that many alive in its view. */
void pool_await(int alive);

void pool_signal(int index, int signal);

/* kill -9, and waits for it. */
void pool_kill(int index);

/* Runs `shoal submit` with those arguments, and returns the job's id. */
const char *pool_submit(const char *arguments);

/* Of the tasks that this test has submitted, and all that they have started. */
int pool_count_task_processes(void);
