#include "tests/support/page.h"

#include "tests/support/programs.h"

#include <check.h>

static const char *page_text(const char *file, const char *xpath)
{
    g_autofree char *query = g_strdup_printf("string(%s)", xpath);
    return g_strchomp((char *)run_program("xmllint", "--xpath", query, file));
}

double page_number(const char *file, const char *xpath)
{
    const char *text = page_text(file, xpath);
    ck_assert_msg(g_ascii_isdigit(*text), "%s is \"%s\", not a number", xpath, text);
    return g_ascii_strtod(text, NULL);
}
