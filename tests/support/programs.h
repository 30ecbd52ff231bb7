/* Runs programs from a test, in a scratch directory. */
#pragma once

#include <glib.h>

/* A checked fixture. Enters a new directory, with shoal and shoal-sim first on PATH. */
void scratch_enter(void);
void scratch_leave(void);

/* Runs a program with an empty stdin, and returns its stdout, which lives until scratch_leave.
 * Fails the test unless the status is 0 and no sanitizer has reported anything. */
const char *run_argv(const char *const *argv);
#define run_program(...) run_argv((const char *const[]){__VA_ARGS__, NULL})

#define assert_contains(text, part)                                               \
    do {                                                                          \
        const char *text_ = (text);                                               \
        ck_assert_msg(strstr(text_, part), "no \"%s\" in: %.2000s", part, text_); \
    } while (0)
