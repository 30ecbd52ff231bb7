/* Runs the built programs as a user would: from a shell, in a scratch directory. */
#pragma once

#include <glib.h>

typedef struct {
    int status; /* as the shell reports it: 128 + signal if killed */
    const char *out;
    const char *err;
} shell_result;

/* A checked fixture. Enters a new directory, with shoal and shoal-sim first on PATH. */
void shell_enter(void);
void shell_leave(void);

/* Runs a bash script with an empty stdin. The strings live until shell_leave. */
shell_result shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Like `shell`, but fails the test unless the status is 0. Returns stdout. */
const char *shell_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Repeats a script until its status is 0, and fails the test if that takes 30 s. */
void shell_until(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define assert_contains(text, part)                                               \
    do {                                                                          \
        const char *text_ = (text);                                               \
        ck_assert_msg(strstr(text_, part), "no \"%s\" in: %.2000s", part, text_); \
    } while (0)
