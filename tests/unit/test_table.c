#include "draw/table_writer.h"
#include "tests/support/suite.h"

static char *one_row(table_format format, const char *text)
{
    char *written = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&written, &length);
    table *rows = table_new(to, format, (const char *[]){"name", "n", NULL});
    table_text(rows, text);
    table_integer(rows, 12);
    table_end(rows);
    fclose(to);
    return written;
}

static const struct {
    table_format format;
    const char *text;
    const char *written;
} cases[] = {
    {TABLE_TEXT, "a", "name   n\na     12\n"},
    {TABLE_TEXT, "\033[2J\xff", "name          n\n\\x1b[2J\\xff  12\n"},
    {TABLE_CSV, "=1+1", "name,n\n'=1+1,12\n"},
    {TABLE_CSV, "-0.5", "name,n\n-0.5,12\n"},
    {TABLE_CSV, "a,\"b\"", "name,n\n\"a,\"\"b\"\"\",12\n"},
    {TABLE_JSON, "\"\n", "[{\"name\": \"\\\"\\n\", \"n\": 12}]\n"},
    {TABLE_JSON_OBJECT, "a", "{\"name\": \"a\", \"n\": 12}\n"},
};

START_TEST(text_stays_text_in_every_format)
{
    g_autofree char *written = one_row(cases[_i].format, cases[_i].text);
    ck_assert_str_eq(written, cases[_i].written);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_stays_text_in_every_format, 0, G_N_ELEMENTS(cases));
}
