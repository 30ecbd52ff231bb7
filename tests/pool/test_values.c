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
    {"exec < <(sleep 99 2>&-); timeout 60 shoal run echo heard; kill $!", "heard\n"},
    {"sleep .2 | shoal run echo heard", "heard\n"},
    {"shoal run echo {} </dev/null", ""},
    {"shoal run -k --array 008-010,7,00-10:10 echo | xargs", "008 009 010 7 00 10\n"},
    {"shoal run -k --array 008-010 'echo {} $(( {} + 1 ))'", "008 9\n009 10\n010 11\n"},
    {"shoal run '[[ {} -eq -10 ]] && echo $(( 2 * {} ))' ::: -010", "-20\n"},
    {"shoal run 'declare -A m=([08]=x); echo ${m[{}]} $(( 1{} ))' ::: 08", "x 108\n"},
    {"SEED=0 shoal run -k --env SEED={} printenv SEED ::: 1 '$(x) y'", "1\n$(x) y\n"},
    {"echo a.b | shoal run --env S={.} --env N={#} --env J={{}} 'echo $S $N $J'", "a 1 {}\n"},
    {"shoal run --dry-run --env S={} fit x ::: 'a b'", "S='a b' fit x\n"},
    {"shoal run --timeout 9 --timeout=9 --on a0 echo once", "once\n"},
    {"printf '#a\nb\n' >f; shoal run -k echo :::: f; shoal run --skip-comments echo :::: f",
     "#a\nb\nb\n"},
    {"printf 'a \n' | shoal run --as-is echo [{}]", "[a ]\n"},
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
    "# \"Big\"; May; again\\n# rate,file name\\nrate,file name\\n0.1,\"a, b.txt\"\\n2,d/e.c",
    "rate,file name\\n0.1,\"a, b.txt\"\\n# redo, if need be, with 5\" disks\\n#\\n2,d/e.c\\n",
    "\"# one, two\",\\nrate,file name\\n# a note,\\n0.1,\"a, b.txt\"\\n2,d/e.c\\n",
    "##format=2\\n#rate\\tfile name\\n0.1\\ta, b.txt\\n2\\td/e.c\\n",
};

START_TEST(a_csv_as_people_save_it_gives_the_same_tasks)
{
    ck_assert_str_eq(
        shell_ok("printf '%s' >s.csv; shoal run --dry-run --csv s.csv fit {rate} '{file name/.}'",
                 sheets[_i]),
        "fit 0.1 'a, b'\nfit 2 e\n");
}
END_TEST

/* Each is a file `s`, and what follows `shoal run --dry-run`. */
typedef struct {
    const char *file;
    const char *arguments;
    const char *expected;
} reading;

static const reading clear_files[] = {
    {"a,x\\nb,y\\n", "--colsep , f {2} {1} :::: s", "f x a\nf y b\n"},
    {"a,x\\nb,y\\n", "--colsep , --csv s f {2} {1}", "f x a\nf y b\n"},
    {"a\\t\\n# note\\nb c\\ty\\n", "--colsep '\\t' f {1} {2} <s", "f a ''\nf 'b c' y\n"},
    {"  a   5\"\\nb y\\n", "-C ' +' f <s", "f a '5\"'\nf b y\n"},
    {"a|x\\n", "--colsep '\\|' f {2} <s", "f x\n"},
    {"", "--colsep , f {1} {3} <s", ""},
    {"", "--colsep = f {2} {1} ::: a=1 b=2", "f 1 a\nf 2 b\n"},
    {"n:x\\n1:a,b\\n", "--colsep : --csv s f {x}", "f a,b\n"},
    {"name,n\\na,1\\n", "--csv s f {1} {2}", "f a 1\n"},
    {"# made in May\\nname,reads\\na,a.fq\\n", "--csv s f", "f a a.fq\n"},
    {"n,x\\n#1,a\\n2,b\\n", "--skip-comments --csv s f {n}", "f 2\n"},
    {"n,x\\n#1,a\\n# note\\n", "--as-is --csv s f {n}", "f '#1'\n"},
    {"n,x\\n\"#1\",a\\n", "--csv s f {n}", "f '#1'\n"},
    {"n;x\\n1;0,5\\n", "--as-is --csv s f {x}", "f 0,5\n"},
    {"n;x\\n1;0,5\\n", "--csv s f {n}", "f 1\n"},
    {"op,p\\nmax,none\\nsum,2\\n", "--csv s f {op}", "f max\nf sum\n"},
    {"n.reads\\n7\\n", "--csv s awk '{print $1}' {n.reads} '{1..3}'",
     "awk '{print $1}' 7 '{1..3}'\n"},
};

static shell_result read_file(const reading *each)
{
    return shell("printf '%s' >s; shoal run --dry-run %s", each->file, each->arguments);
}

START_TEST(every_row_of_a_clear_file_is_a_task)
{
    shell_result result = read_file(&clear_files[_i]);
    ck_assert_str_eq(result.err, "");
    ck_assert_str_eq(result.out, clear_files[_i].expected);
}
END_TEST

static const reading ambiguous_files[] = {
    {"n;x\\n1;0,5\\n", "--csv s f {x}", "line 2: 0,5 has a comma"},
    {"n,x\\nkg,m2\\n1,2\\n", "--csv s f {x}", "line 2, has no numbers"},
    {"n,x\\n1,2\\nTotal,2\\n", "--csv s f {x}", "line 3, may be a row of totals"},
    {"n,x\\n1,2\\nn,x\\n3,4\\n", "--csv s f {x}", "line 3, repeats the header"},
    {"1,2\\n3,4\\n", "--csv s f {2}", "line 1, may be no header"},
    {"ann,x\\nbob,y\\n", "--csv s f {1} {2}", "line 1, may be no header"},
    {"wt,wt.fq,NA\\nko,ko.fq,2\\n", "--csv s f", "line 1, may be no header"},
    {"s1,low\\ns2,5\\n", "--csv s f {1} {2}", "line 1, may be no header"},
    {"a,-\\nb,5\\n", "--csv s f {1} {2}", "line 1, may be no header"},
    {"a,b,7\\n", "--csv s f {}", "line 1, may be no header"},
    {"#name,file\\na,a.fq\\nb,b.fq\\n", "--csv s f {1}", "line 2, may be no header"},
    {"n,x\\n1,a\\n#2,b\\n", "--csv s f {x}", "line 3, starts with # but is a full row"},
    {"1,a\\n# 2,b\\n", "--colsep , f <s", "line 2, starts with # but is a full row"},
    {"colour\\n#ff0000\\n", "--csv s f {colour}", "line 2, starts with #"},
    {"a,x\\nb\\n", "--colsep , f <s", "line 2: the row has 1 cells, and others have 2"},
    {"a,x\\n", "--colsep , f {rate} <s", "no header names a column \"rate\""},
    {"n.reads\\n7\\n", "--csv s f {n.read}", "no column \"n.read\" (it has: n.reads)"},
    {"time (s),n\\n7,1\\n", "--csv s f {n} '{time(s)}'", "no column \"time(s)\""},
    {"größe,n\\n7,1\\n", "--csv s f {n} {gröse/}", "no column \"gröse\""},
    {"rate\\n7\\n", "--csv s f {rate:.2f}", "no column \"rate:.2f\""},
    {"a\\nb \\n", "f {} <s", "line 2, ends in a space"},
};

START_TEST(an_ambiguous_file_is_refused_with_its_line)
{
    shell_result result = read_file(&ambiguous_files[_i]);
    assert_contains(result.err, ambiguous_files[_i].expected);
    ck_assert_int_eq(result.status, 255);
    ck_assert_str_eq(result.out, "");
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
    tcase_add_loop_test(tests, every_row_of_a_clear_file_is_a_task, 0, G_N_ELEMENTS(clear_files));
    tcase_add_loop_test(tests, an_ambiguous_file_is_refused_with_its_line, 0,
                        G_N_ELEMENTS(ambiguous_files));
    tcase_add_loop_test(tests, placeholders_agree_with_gnu_parallel_on_generated_inputs, 0, 2);
}
