/* Sheets and matrices, as people save them. */
#include "common/csv_reader.h"
#include "sim/plan/input/problem_file.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

static const char *saved(const char *text)
{
    ck_assert(g_file_set_contents_full("times", text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return "times";
}

static const char *const spellings[] = {
    "1.5,2\n3,4\n5,60\n",
    "\357\273\2771.5,2\r\n\r\n3,4\r\n,\r\n5,60",
    "1.5,2\r3,4\r5,60\r",
    "1,5;2\n3;4\n5;60\n",
    "sep=|\n1.5|2\n3|4\n5|60\n",
    "a\tb\n1.5\t2\n3\t4\n5\t6e1\n",
    "Times, in seconds\n\ntask;a;b;\nx;1,5;2;\ny;3;4;\nz;5;60;\n",
    "Times of 3 May\n 1.5  2\n 3    4\n 5   60\n",
    ",0,1\n0,1.5,2\n1,3,4\n2,5,60\n",
    "\"a\",\"b\"\n\"x, y\",\"1.5\",2\n\"y\",3,4\n\"z\",5,60\n",
    "# a note\n1.5, 2\n3, 4\n# another\n5, 60\n",
    "3 2 0\n1.5\n2\n3\n4\n5\n60\n",
    "3 2 2\n1.5\n2\n3\n4\n5\n60\n",
    "3\t2\t11\r\n1.5\t2\r\n3\t4\r\n5\t60\r\n",
    "# the \"quick\" set; one, two; three\n1.5 2\n3 4\n5 60\n",
    "3 2\n1.5\n2\n3\n4\n5\n60\n",
    "1.5\n2\n3\n4\n5\n60\n",
};

START_TEST(every_spelling_gives_the_same_problem)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(problem) batch = problem_file_read(saved(spellings[_i]), 2, &error);
    ck_assert_msg(batch, "%s", error->message);
    ck_assert(batch->tasks == 3 && batch->machines == 2);
    const double times[] = {1.5, 2, 3, 4, 5, 60};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        ck_assert_double_eq(batch->times[i], times[i]);
}
END_TEST

static const char *const refusals[][2] = {
    {"1,2\n3\n", "line 2: the row ends at column 1"},
    {"1,2\r\n\r\n3,4,5\r\n", "line 3: the row ends at column 3"},
    {"a,b,c\n1,2\n", "line 2: the row ends at column 2, but the header on line 1 at 3"},
    {"1,2\n3,-4\n", "line 2: in column 2, \"-4\" is negative"},
    {"1,x\n3,4\n", "line 1: in column 2, \"x\" is not a number"},
    {"x,2\n3,4\n", "line 1: \"x\" is not a number"},
    {"1,2\nx,y\n", "line 2: in column 1, \"x\" is not a number"},
    {"1,2,3\n4,,6\n", "line 2: in column 2, \"\" is not a number"},
    {"1,2\nnan,4\n", "line 2: in column 1, \"nan\" is not a finite number"},
    {"1,2\n1e200,4\n", "line 2: in column 1, 1e+200 is above"},
    {"1\t2\n1,234\t4\n", "',' could mark thousands or decimals"},
    {"1;2\n1.234;4\n", "'.' could mark thousands or decimals"},
    {"a,arrival\nms,ms\n1,2\n", "line 2: this row and line 1 both look like the header"},
    {"1,5;2\n1.234;4\n", "line 2: in column 1, \"1.234\" has another decimal mark"},
    {"x,1,2\nTotal,1,2\n", "line 2: \"Total\" sums up"},
    {"0,1,2,3,4,5\n7,7,7,7,7,7\n", "line 1: the row may only number the columns"},
    {"1,9\n2,9\n3,9\n4,9\n5,9\n6,9\n", "line 1: the first column may only number the rows"},
    {"1,2\n\"3,4\n", "line 2: a quote is never closed"},
    {"2 2 0\n1\n2\n3\n", "line 1: 2 by 2 numbers should follow, but 3 do"},
    {"2 2 0\n1\n2\n-3\n4\n", "line 4: in column 1, \"-3\" is negative"},
    {"2 3 1\n1 2 3\n4 5 6\n", "line 1: the row may be the sizes"},
    {"x,1,2\n#y,3,4\n", "line 2: of \"x\" and \"#y\", one may be commented out"},
    {"1\n2\n3\n", "give --machines"},
    {"", "no numbers"},
};

START_TEST(a_bad_matrix_is_refused_with_its_line)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(problem_file_read(saved(refusals[_i][0]), 0, &error));
    assert_contains(error->message, refusals[_i][1]);
}
END_TEST

START_TEST(a_bare_list_of_brauns_length_has_his_shape)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int number = 1; number <= 8192; number++)
        g_string_append_printf(list, "%d\n", number);
    g_autoptr(problem) batch = problem_file_read(saved(list->str), 0, NULL);
    ck_assert(batch->tasks == 512 && problem_times(batch, 1)[0] == 17);
}
END_TEST

/* Rows of an odd length put the end of a chunk at every place in a row, inside CRLF too. */
START_TEST(a_long_sheet_keeps_its_cells_and_line_numbers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 70000; i++)
        g_string_append(text, "\"a;\r\n\"\"\";bc\r\n");
    g_autoptr(csv_reader) file = csv_reader_open(saved(text->str), NULL);
    csv_row row;
    size_t sound = 0;
    while (csv_reader_next(file, &row, NULL))
        sound += row.line == 2 * sound + 1 && row.count == 2 &&
                 g_str_equal(row.cells[0], "a;\r\n\"") && g_str_equal(row.cells[1], "bc");
    ck_assert_uint_eq(sound, 70000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    tcase_add_loop_test(tests, every_spelling_gives_the_same_problem, 0, G_N_ELEMENTS(spellings));
    tcase_add_loop_test(tests, a_bad_matrix_is_refused_with_its_line, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, a_bare_list_of_brauns_length_has_his_shape);
    tcase_add_test(tests, a_long_sheet_keeps_its_cells_and_line_numbers);
}
