/* Reads the values of options. An error names the option, and says what it takes. */
#pragma once

#include "common/base/error.h"

typedef struct {
    double low, high; /* both allowed */
    bool whole;
} argument_limits;

/* The names to choose from, one an index, and NULL past the last. */
typedef const char *argument_names(size_t index);

bool argument_number(const char *option, const char *text, argument_limits limits, double *number,
                     GError **error);
bool argument_choice(const char *option, const char *text, argument_names *names, size_t *index,
                     GError **error);
