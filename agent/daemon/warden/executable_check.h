/* What the start of a program's file tells about running the program here. The kernel says only "no
 * such file" or "exec format error", which is rarely the true cause. */
#pragma once

#include <stdbool.h>

/* Why the program cannot run on this machine, for g_free; NULL if the start of the file shows no
 * reason. `path` is absolute, or relative to `directory`. */
char *executable_find_fault(int directory, const char *path);

/* Why the kernel refused to run the program with the errno `failure`. For g_free; never NULL. */
char *executable_explain(int directory, const char *path, int failure);

/* Whether a shell would read the file as a script. */
bool executable_is_text(int directory, const char *path);
