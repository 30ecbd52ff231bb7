#include "tests/support/page.h"

#include "tests/support/shell.h"

#include <check.h>

static const char *page_text(const char *file, const char *xpath)
{
    return g_strchomp((char *)shell_ok("xmllint --xpath 'string(%s)' %s", xpath, file));
}

double page_number(const char *file, const char *xpath)
{
    const char *text = page_text(file, xpath);
    ck_assert_msg(g_ascii_isdigit(*text), "%s is \"%s\", not a number", xpath, text);
    return g_ascii_strtod(text, NULL);
}
