/* Starts the agent over in the same process, when its store turns out to be damaged. Nothing in
 * memory can be trusted by then, and the process id must not change under whatever supervises it.
 * The wardens see their agent go, and end their attempts. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* `words` are the options of `shoal agent`, with no relative path. The agent will listen at
 * `address` again, since that is where its peers look for it. Everything is copied. */
void restart_prepare(char *const *words, const char *address, uint64_t max_files);

/* Exits instead if nothing has been prepared. */
G_GNUC_NORETURN void restart_now(void);

/* That address if this process comes from restart_now, or else NULL. Call it once, before any
 * thread starts. For g_free. */
char *restart_take_address(void);
