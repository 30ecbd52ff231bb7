/* Text for people to read. */
#pragma once

#include "core/base/printable.h"

#include <stddef.h>

/* The width of printable text, in a terminal's columns. */
size_t text_width(const char *text);

/* Breaks printable text into lines at spaces, for g_free. A word that is too wide stands alone. */
char *text_wrap(const char *text, size_t width);

typedef struct {
    char text[16];
} figure;

/* A number that is not negative, in five columns at most: "0.042", "1.95", "31250", "4.20M". */
figure text_figure(double number);

static inline const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* "340 ms", "12.5 s", "3 min 20 s", "2 h 05 min". For g_free. */
char *text_duration(double seconds);
