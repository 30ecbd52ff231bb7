/* Starts the agent over in the same process, when its store turns out to be damaged. Nothing in
 * memory can be trusted by then, and the process id must not change, since a supervisor may be
 * watching the process. The wardens see their agent go, and end their attempts. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `words` are the options of `shoal agent`, with no relative path. The agent will listen at
 * `address` again, since that is where its peers look for it. Everything is copied. */
void restart_prepare(char *const *words, const char *address, uint64_t max_files);

/* Replaces the process with a new agent, or exits if restart_prepare has not been called. */
G_GNUC_NORETURN void restart_now(void);

/* The address given to restart_prepare if this process comes from restart_now, or else NULL. Call
 * this once, before any thread starts. For g_free. */
char *restart_take_address(void);
