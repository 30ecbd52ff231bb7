#include "core/base/printable.h"

#include <glib.h>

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
