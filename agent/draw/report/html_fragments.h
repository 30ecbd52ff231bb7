/* Pieces of a report's HTML page: escaped text, numbers and the style sheet. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Appends `opening`, the text and `closing`. The text stays text, whatever bytes it holds, and is
 * cut short if it would fill a screen. */
void html_put(GString *page, const char *opening, const char *text, const char *closing);

/* "1,000,000". For g_free. */
char *html_count(uint64_t count);

/* As text_duration, but with three digits for what is under a minute. For g_free. */
char *html_duration(double seconds);

extern const char html_style[];
