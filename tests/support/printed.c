#include "tests/support/printed.h"

#include "tests/support/shell.h"

#include <check.h>

json_t *simulate(const char *arguments)
{
    json_t *printed = json_loads(shell_ok("shoal-sim %s --json", arguments), 0, NULL);
    ck_assert_ptr_nonnull(printed);
    return printed;
}

double number_in(const json_t *object, const char *key)
{
    ck_assert_msg(json_is_number(json_object_get(object, key)), "no number for %s", key);
    return json_number_value(json_object_get(object, key));
}
