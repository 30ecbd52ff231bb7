/* A terminal for a test: a tmux server of its own, with one window. */
#pragma once

/* Runs a bash command there, in a UTF-8 locale. Once it ends, the screen shows "exit STATUS". The
 * window closes by itself if the test dies. */
void screen_open(int columns, int rows, const char *command);

/* Takes a screen that was never opened. */
void screen_close(void);

void screen_resize(int columns, int rows);

/* As tmux names them, such as "Down Enter f". */
void screen_press(const char *keys);

/* Until a row matches that extended regular expression, which holds no single quote. */
void screen_await(const char *pattern);

/* With the escape sequences of its colours and attributes. It lives until shell_leave. */
const char *screen_capture(void);
