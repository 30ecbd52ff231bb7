/* A real agent on loopback, for the tests that speak its protocol. Other tests of real pools are
 * bats suites, and use pool.bash.
 *
 * The agent's state is in a0/, which SHOAL_DIR names, and what it says is in a0.log. The key is in
 * pool.key. */
#pragma once

#include "tests/support/programs.h"

/* A checked fixture, in place of scratch_enter's. Leaving stops the agent, and fails the test if a
 * sanitizer has reported anything in its log. */
void pool_enter(void);
void pool_leave(void);

/* Starts the agent with one slot, and waits until it answers. */
void pool_start(void);

/* Runs a step of the script pool-step, as run_program would. */
const char *pool_step(const char *name);
