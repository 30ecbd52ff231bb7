#include "client/pool/error_code.h"

static GQuark domain(void)
{
    return g_quark_from_static_string("shoal-code");
}

void error_set_code(GError **error, shoal_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(domain(), (int)code, format, arguments));
    va_end(arguments);
}

shoal_code error_code(const GError *error, shoal_code otherwise)
{
    return error->domain == domain() ? (shoal_code)error->code : otherwise;
}
