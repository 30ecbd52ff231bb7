/* What the start of a program's file tells about running it here. The kernel says only "no such
 * file" or "exec format error", which rarely is the cause. */
#pragma once

#include <stdbool.h>

/* Why it cannot run on this machine, for g_free; NULL if its start shows no reason. `path` is
 * absolute, or relative to the descriptor. */
char *executable_find_fault(int directory, const char *path);

/* The same, once the kernel has refused it with that errno. Never NULL. */
char *executable_explain(int directory, const char *path, int failure);

/* A shell would read it as a script. */
bool executable_is_text(int directory, const char *path);
