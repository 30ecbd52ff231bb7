/* Files that travel to tasks. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

START_TEST(agents_that_cannot_see_the_folder_compress_its_files_with_modes_and_odd_names)
{
    for (int i = 0; i < 5; i++)
        if (!pool_start_blinkered_agent(i, "--slots 1"))
            return;
    pool_await(5);
    shell_ok("cd hidden; mkdir -p 'd/a b'; for i in $(seq 192); do seq $((i * i)) >d/$i; done; "
             "for n in \"it's\" '$(touch x)' -n $'new\\nline' $'\\xff\\xfe' '*' 'a b/é' '{}'; do "
             "echo \"$n\" >\"d/$n\"; done; chmod 640 d/1; chmod 755 d/2; chmod 444 d/3; "
             "touch -d 2001-02-03 d/4; cp -a d local; gzip -r local; "
             "find d -type f -print0 | shoal run -0 --in {} gzip");
    shell_ok("cd hidden; [ $(find d -name '*.gz' -printf x | wc -c) = 200 ] && "
             "find d -type f ! -name '*.gz' -delete && diff -r d local && "
             "cmp <(cd d; find -type f -printf '%%p %%m %%Ts\\n' | sort) "
             "<(cd local; find -type f -printf '%%p %%m %%Ts\\n' | sort)");
    shell_ok(
        "shoal status last --json | jq -e '[.agents[] | select(.succeeded > 0)] | length > 1'");
}
END_TEST

START_TEST(a_task_finds_only_its_inputs_and_a_program_among_them)
{
    pool_start(1, "--slots 1");
    shell_ok(
        "mkdir -p src/empty; echo a >src/a; ln -s a src/inner; echo far >far; "
        "ln -s ../far src/outer; head -c 5000000 /dev/urandom >src/large; echo 1 >1; echo 2 >2; "
        "printf '#!/bin/sh\\nfind . | sort | xargs; touch made$1' >tool; chmod +x tool");
    ck_assert_str_eq(
        shell_ok("shoal run -k --in tool --in src/ --in ./{} ./tool ::: 1 2"),
        ". ./1 ./src ./src/a ./src/empty ./src/inner ./src/large ./src/outer ./tool\n"
        ". ./2 ./src ./src/a ./src/empty ./src/inner ./src/large ./src/outer ./tool\n");
    shell_ok("[ -e made1 ] && [ -e made2 ]");
    ck_assert_str_eq(shell_ok("shoal run --in src 'readlink src/inner src/outer; cat src/outer'"),
                     "a\nfar\n");
    shell_ok("shoal run --in . 'cmp src/large '$PWD'/src/large && [ ! -e a0 ]'");
    assert_contains(shell("shoal run --in src ./tool").err, "add: --in ./tool");
}
END_TEST

START_TEST(an_input_crosses_once_and_no_task_can_alter_a_cached_copy)
{
    static const char copies[] = "stat -c '%i %z' a?/inputs/*";
    pool_start(5, "--slots 1");
    shell_ok("head -c 9000000 /dev/urandom >data; md5sum data >sum; for a in a0 a1 a2 a3 a4; do "
             "shoal run --on $a --in data --array 1-2 ': {}; md5sum data; chmod 600 data; "
             "echo x >>data' 2>&- | uniq | cmp - sum || exit; done");
    const char *before = shell_ok("%s", copies);
    shell_ok("[ $(%s | wc -l) = 5 ]; cp data renamed; "
             "shoal run --in renamed --array 1-30 ': {}; sleep .05; cmp renamed '$PWD/data",
             copies);
    ck_assert_str_eq(shell_ok("%s", copies), before);
}
END_TEST

START_TEST(a_damaged_copy_is_never_used)
{
    pool_start(5, "--slots 1");
    shell_ok("seq 100000 >data; md5sum data >sum; "
             "for a in a1 a2 a3 a4; do shoal run --on $a --in data true || exit; done; "
             "for f in a[1-4]/inputs/*; do chmod 600 $f; echo bad 1<>$f; done; "
             "for a in a1 a2 a3 a4; do shoal run --on $a --in data md5sum data | cmp - sum || "
             "exit; done");
}
END_TEST

START_TEST(a_guest_ships_its_files_too)
{
    pool_start_agent(0, "--slots 0");
    pool_start_agent(1, "--slots 1");
    pool_start_agent(2, "--slots 1");
    pool_await(3);
    shell_ok("seq 300000 >data; shoal run --in data 'tac data >out' && tac data | cmp - out");
}
END_TEST

START_TEST(each_mistake_is_named)
{
    static const char *const mistakes[][2] = {
        {"--in {} cat ::: a nosuch", "the input nosuch does not exist"},
        {"--in {} cat ::: ''", "empty path"},
        {"--in a broken cat a", "broken is no program"},
        {"--in broken true", "cannot read broken/link"},
        {"--in version cat version", "version changed while it was read"},
        {"--out {.}.o touch {.}.o ::: a.c b.c a.h", "tasks 1 and 3 both name the output a.o"},
        {"--out a.o true", "did not make its output a.o"},
        {"--in a --wd / true", "--wd cannot go with --in"},
        {"--sample many true", "--sample takes a number"},
        {"--in a 'echo {} >log' ::: 1 2", "another task has made a different log"},
    };
    pool_start(1, "--slots 1");
    shell_ok("touch a; mkdir broken; ln -s /nowhere broken/link; ln -s /proc/version version");
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        shell_result result = shell("shoal run %s", mistakes[i][0]);
        ck_assert_int_ne(result.status, 0);
        assert_contains(result.err, mistakes[i][1]);
    }
    ck_assert_int_ne(shell("shoal wait last").status, 0);
    ck_assert_str_eq(shell_ok("shoal fetch last.2 --to second; cat log second/log"), "1\n2\n");
    shell_ok("shoal run --in a ': {}; echo same >log' ::: 1 2");
}
END_TEST

START_TEST(pythons_caches_and_overlapping_inputs_are_no_clash)
{
    pool_start(1, "--slots 2");
    shell_ok(
        "mkdir -p m/v1; echo 1 >m/v1/a; ln -s v1 m/latest; shoal run --in m --in m/latest/{1} "
        "'cat m/latest/{1}; mkdir -p m/__pycache__; echo {2} >m/__pycache__/x.pyc' ::: a ::: 1 2 "
        "&& [ ! -e m/__pycache__ ]");
    assert_contains(shell_on_terminal("shoal run --in m/latest/a true"),
                    "m/latest is a symbolic link");
}
END_TEST

START_TEST(a_sample_spans_the_sizes_and_holds_the_rest_until_resume)
{
    pool_start(2, "--slots 1");
    shell_result sampled = shell("for i in $(seq 21); do seq ${i}000 >f$i; done; "
                                 "shoal submit --sample 3 --in {} gzip ::: f*");
    ck_assert_int_eq(sampled.status, 0);
    assert_contains(sampled.err, "for the other 18 tasks, on 2 slots of 2 agents");
    ck_assert_str_eq(shell_ok("echo *.gz"), "f1.gz f11.gz f21.gz\n");
    const char *foretold =
        shell_ok("shoal status last --json | jq -e 'select(.state == \"paused\") | "
                 ".forecast.output_bytes'");
    shell_ok("rm *.gz; shoal resume last && shoal wait last; made=$(cat *.gz | wc -c); "
             "[ $(ls *.gz | wc -l) = 18 ] && ((%s > made * 9 / 10 && %s < made * 11 / 10))",
             foretold, foretold);

    shell_result plain = shell("shoal run --sample 25%% --array 1-8 echo");
    ck_assert_int_eq(plain.status, 6);
    assert_contains(plain.err, "shoal resume");

    ck_assert_int_eq(shell("shoal submit --sample 2 --array 1-8 false").status, 2);
    ck_assert_int_eq(shell("shoal submit --sample 2 --array 1-8 test 1 =").status, 1);
    ck_assert_int_eq(shell("shoal submit --sample 5 --array 1-3 false").status, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests,
                   agents_that_cannot_see_the_folder_compress_its_files_with_modes_and_odd_names);
    tcase_add_test(tests, a_task_finds_only_its_inputs_and_a_program_among_them);
    tcase_add_test(tests, an_input_crosses_once_and_no_task_can_alter_a_cached_copy);
    tcase_add_test(tests, a_damaged_copy_is_never_used);
    tcase_add_test(tests, a_guest_ships_its_files_too);
    tcase_add_test(tests, each_mistake_is_named);
    tcase_add_test(tests, pythons_caches_and_overlapping_inputs_are_no_clash);
    tcase_add_test(tests, a_sample_spans_the_sizes_and_holds_the_rest_until_resume);
}
