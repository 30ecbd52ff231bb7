/* From inputs to commands: values stay data, and placeholders mean what they do in GNU parallel. */
#include "core/base/rng.h"
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#define ODD_VALUES                                                                                 \
    "v=(\"it's\" 'a b' '$(touch pwned)' '`touch pwned`' -n $'\\t' '' $'\\xff\\xfe' '*' '\"' '\\' " \
    "$'a\\nb' '{}'); "

static const char *const forms[] = {
    "printf '[%s]' {}",
    "printf '[%s]'",
    "'printf \"[%s]\" {}'",
    "'printf \"[%s]\" \"{}\"'",
    "\"printf '[%s]' '{}'\"",
    "'printf \"[%s]\"'",
    "'f() { printf \"[%s]\" {}; }; f other'",
    "'printf %s \"$(printf \"[%s]\" {})\"'",
    "$'printf %s $\\'[{}]\\''",
    "$'# it\\'s a comment\\nhead -c -1 <<EOF\\n[{}]\\nEOF'",
    "sh -c 'printf \"[%s]\" {}'",
    "env A=1 bash -ec \"printf '[%s]' '{}'\"",
    "\"sh -c 'printf [%s] {}'\"",
    "'bash -c \"printf [%s] \\\"{}\\\"\"'",
    "'eval printf [%s] {}'",
};

START_TEST(odd_values_arrive_exactly_in_every_form_of_command)
{
    pool_start(1, "--slots 2");
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        shell_ok(ODD_VALUES "shoal run -k %s ::: \"${v[@]}\" | cmp - <(printf '[%%s]' \"${v[@]}\")",
                 forms[i]);
    shell_ok(ODD_VALUES "printf '%%s\\0' \"${v[@]}\" | shoal run -k0 printf '[%%s]' {} | cmp - "
                        "<(printf '[%%s]' \"${v[@]}\")");
    shell_ok("[ ! -e pwned ]");
}
END_TEST

static const struct {
    const char *script;
    const char *out;
} runs[] = {
    {"echo aa >f; shoal run grep -E 'a{2}' {} ::: f", "aa\n"},
    {"echo x y >f; shoal run awk '{print $1}' {} ::: f", "x\n"},
    {"X=1 shoal run 'echo ${X} {} ${#X}' ::: v", "1 v 1\n"},
    {"shoal run echo 'a{{2}}' {{}} {2} ::: p ::: q", "a{2} {} q\n"},
    {"shoal run 'echo $(( {} * 2 ))' ::: 21", "42\n"},
    {"shoal run 'echo \"let x[{}] be\"' ::: b", "let x[b] be\n"},
    {"shoal run -k echo ::: a b ::: 1 2", "a 1\na 2\nb 1\nb 2\n"},
    {"shoal run -k echo {2}{1}{-1} ::: a b :::+ 1 2 ::: x", "1ax\n2bx\n"},
    {"shoal run -k --array 1-6:2,10 echo", "1\n3\n5\n10\n"},
    {"printf 'a\\nb\\n' >f; echo c | shoal run -k echo :::: f -", "a c\nb c\n"},
    {"printf '\\xef\\xbb\\xbfa\\r\\n\\r\\nb c' | shoal run -k echo [{}]", "[a]\n[b c]\n"},
    {"printf 'echo a | tr a b\\necho $SHOAL_TASK\\n' | shoal run -k", "b\n2\n"},
    {"shoal run -k --tag 'echo 1; echo 2; : {}' ::: a ::: b", "a b\t1\na b\t2\n"},
    {"shoal run -- echo -k --help", "-k --help\n"},
    {"f() { echo \"f $1\"; }; export -f f; shoal run f ::: a", "f a\n"},
    {"mkfifo idle; shoal run echo heard <>idle", "heard\n"},
    {"shoal run echo {} </dev/null", ""},
    {"shoal run --dry-run 'gzip <{} >\"{.}.gz\"' ::: \"it's.txt\"",
     "gzip <'it'\"'\"'s.txt' >\"it's.gz\"\n"},
};

START_TEST(inputs_and_placeholders_make_the_commands_that_they_should)
{
    pool_start(1, "--slots 2");
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        ck_assert_str_eq(shell_ok("%s", runs[i].script), runs[i].out);
}
END_TEST

static const char *const sheets[] = {
    "rate,file name\\n0.1,\"a, b.txt\"\\n2,d/e.c\\n",
    "\\xef\\xbb\\xbfrate,file name\\r\\n0.1,\"a, b.txt\"\\r\\n\\r\\n,\\r\\n2,d/e.c",
    "Rate;File Name;\\n0.1;a, b.txt;\\n2;d/e.c;\\n",
    "My sweep, take 2\\n\\nfile_name\\trate\\na, b.txt\\t0.1\\nd/e.c\\t2\\n",
};

START_TEST(a_csv_as_people_save_it_gives_the_same_tasks)
{
    ck_assert_str_eq(
        shell_ok("printf '%s' >s.csv; shoal run --dry-run --csv s.csv fit {rate} '{file name/.}'",
                 sheets[_i]),
        "fit 0.1 'a, b'\nfit 2 e\n");
}
END_TEST

static const struct {
    const char *script;
    const char *said;
} doubts[] = {
    {"printf 'n;x\\n1;0,5\\n' | shoal run --dry-run --csv - echo {x}", "0,5 has a comma"},
    {"printf 'n,x\\nkg,m\\n1,2\\n' | shoal run --dry-run --csv - echo {x}",
     "line 2, has no numbers"},
    {"printf 'n,x\\n1,2\\nTotal,2\\n' | shoal run --dry-run --csv - echo {x}",
     "line 3, may be a row of totals"},
    {"printf '1,2\\n3,4\\n' | shoal run --dry-run --csv - echo {2}", "no header"},
    {"printf 'a\\nb \\n' | shoal run --dry-run echo {}", "line 2, ends in a space"},
};

START_TEST(an_ambiguous_file_gets_a_message_that_names_the_line)
{
    assert_contains(shell("%s", doubts[_i].script).err, doubts[_i].said);
}
END_TEST

static char *random_value(rng *random)
{
    static const char *const parts[] = {"a", "b.c", ".",  "..", "/", "/", " ",
                                        "'", "\"",  "$x", "é",  "*", "-", "\\"};
    GString *value = g_string_new(NULL);
    for (uint32_t left = 1 + rng_below(random, 5); left > 0; left--)
        g_string_append(value, parts[rng_below(random, G_N_ELEMENTS(parts))]);
    return g_string_free(value, FALSE);
}

/* The two quote differently, so what is compared is what a shell makes of their lines. */
START_TEST(placeholders_agree_with_gnu_parallel_on_generated_inputs)
{
    rng random = {(uint64_t)_i};
    FILE *files[] = {fopen("first", "w"), fopen("second", "w")};
    for (int i = 0; i < 122; i++) {
        g_autofree char *value = random_value(&random);
        fwrite(value, 1, strlen(value) + 1, files[i >= 120]);
    }
    fclose(files[0]);
    fclose(files[1]);
    const char *command =
        _i % 2 ? "'printf [%s] {1} {2.} {1/} x{1//}y {1/.} {#} {-1} {}; echo' :::: first second"
               : "'printf [%s] {} {.} {/} {//} {/.} {#}; echo' :::: first";
    shell_ok("set -o pipefail; shoal run -0 --dry-run %s | bash -f >ours && "
             "HOME=$PWD parallel -k -0 --dry-run %s | bash -f >theirs && [ -s ours ] && diff ours "
             "theirs",
             command, command);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, odd_values_arrive_exactly_in_every_form_of_command);
    tcase_add_test(tests, inputs_and_placeholders_make_the_commands_that_they_should);
    tcase_add_loop_test(tests, a_csv_as_people_save_it_gives_the_same_tasks, 0,
                        G_N_ELEMENTS(sheets));
    tcase_add_loop_test(tests, an_ambiguous_file_gets_a_message_that_names_the_line, 0,
                        G_N_ELEMENTS(doubts));
    tcase_add_loop_test(tests, placeholders_agree_with_gnu_parallel_on_generated_inputs, 0, 2);
}
