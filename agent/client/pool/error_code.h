/* Errors that carry one of the library's codes. */
#pragma once

#include "common/base/error.h"

#include <shoal.h>

/* Sets *error, which may be NULL. */
void error_set_code(GError **error, shoal_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Evaluates to false, as `fail` does. */
#define fail_with(...) (error_set_code(__VA_ARGS__), false)

/* `otherwise` is for an error that was set with no code. */
shoal_code error_code(const GError *error, shoal_code otherwise);
