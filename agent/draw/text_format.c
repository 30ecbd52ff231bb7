#include "draw/text_format.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
    }
    return width;
}

char *text_wrap(const char *text, size_t width)
{
    GString *lines = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t used = 0;
    for (char **word = words; *word; word++) {
        size_t needed = text_width(*word);
        if (used) {
            bool fits = used + 1 + needed <= width;
            g_string_append_c(lines, fits ? ' ' : '\n');
            used = fits ? used + 1 : 0;
        }
        g_string_append(lines, *word);
        used += needed;
    }
    return g_string_free(lines, FALSE);
}

figure text_figure(double number)
{
    figure spelled;
    const char *prefix = "";
    for (const char *const *larger = (const char *const[]){"k", "M", "G", "T", NULL};
         *larger && number >= (*prefix ? 999.5 : 99999.5); number /= 1000)
        prefix = *larger++;
    int decimals = number == 0 ? 0 : number < 0.09995 ? 3 : number < 9.995 ? 2 : number < 99.95;
    g_snprintf(spelled.text, sizeof spelled.text, "%.*f%s", decimals, number, prefix);
    return spelled;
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
