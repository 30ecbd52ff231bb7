/* Text for people to read. */
#pragma once

#include <stddef.h>

/* A copy, for g_free, that is valid UTF-8 and cannot steer a terminal: control characters and
 * stray bytes are spelled as \xNN. */
char *text_printable(const char *bytes, size_t length);

/* "340 ms", "12.5 s", "3 min 20 s", "2 h 05 min". For g_free. */
char *text_duration(double seconds);
