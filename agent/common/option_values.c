#include "common/option_values.h"

#include <math.h>

bool argument_number(const char *option, const char *text, argument_limits limits, double *number,
                     GError **error)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    bool within = value >= limits.low && value <= limits.high;
    if (end == text || *end || !within || (limits.whole && value != floor(value)))
        return fail(error, "--%s takes a %snumber from %.10g to %.10g, not \"%s\"", option,
                    limits.whole ? "whole " : "", limits.low, limits.high, text);
    *number = value;
    return true;
}

bool argument_choice(const char *option, const char *text, argument_names *names, size_t *index,
                     GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; names(i); i++) {
        if (g_str_equal(names(i), text)) {
            *index = i;
            return true;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", names(i));
    }
    return fail(error, "--%s cannot be \"%s\" (it can be: %s)", option, text, known->str);
}
