/* Makes any bytes safe to show to a person. */
#pragma once

#include <stddef.h>

/* A copy, for g_free, that is valid UTF-8 and cannot steer a terminal: control characters and
 * stray bytes are spelled as \xNN. */
char *text_printable(const char *bytes, size_t length);
