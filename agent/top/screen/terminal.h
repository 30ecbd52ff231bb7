/* The terminal: what it can show, and waiting for its keys. There is one, as in curses. */
#pragma once

#include "common/base/error.h"

#include <curses.h>
#include <wchar.h>

/* Colour only repeats what words and shapes say, so that a terminal without it loses nothing. */
typedef enum {
    INK_PLAIN,
    INK_FAINT,
    INK_STRONG,
    INK_HEADING,
    INK_INVERSE,
    INK_LIGHT,  /* also what has succeeded */
    INK_MIDDLE, /* also what runs */
    INK_HEAVY,
    INK_BAD,
    INK_COUNT
} ink;

typedef struct {
    const wchar_t *heights; /* nine, from an empty cell to a full one */
    const wchar_t *levels;  /* a mark for each Level, and one for an agent that is out */
    wchar_t bar, half_bar, track, ellipsis, pointer, axis;
    const char *arrow, *dot, *up_down;
} glyph_set;

/* Takes over the screen. Keys come from the terminal even if stdin is something else. From here on
 * signals are handled only within terminal_wait, also for threads that start later. */
bool terminal_open(GError **error);
void terminal_close(void);

/* Waits until there may be a key, or `other` is readable. False if a signal or a hang-up says to
 * end. */
bool terminal_wait(int other);

/* ERR if no key waits. Every kind of Enter comes as '\n', and of Backspace as KEY_BACKSPACE. */
int terminal_key(void);

void terminal_use(ink ink);

/* ASCII, unless the locale is UTF-8. */
const glyph_set *terminal_glyphs(void);
