#include "draw/text.h"

#include <glib.h>
#include <math.h>

char *text_printable(const char *bytes, size_t length)
{
    GString *text = g_string_sized_new(length);
    for (const char *at = bytes, *end = bytes + length; at < end;) {
        gunichar character = g_utf8_get_char_validated(at, end - at);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(text, character);
            at = g_utf8_next_char(at);
        } else {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*at++);
        }
    }
    return g_string_free(text, FALSE);
}

char *text_duration(double seconds)
{
    long whole = lround(seconds);
    if (seconds < 0.9995)
        return g_strdup_printf("%.0f ms", seconds * 1000);
    if (seconds < 59.95)
        return g_strdup_printf("%.1f s", seconds);
    if (whole < 3600)
        return g_strdup_printf("%ld min %02ld s", whole / 60, whole % 60);
    return g_strdup_printf("%ld h %02ld min", whole / 3600, whole % 3600 / 60);
}
