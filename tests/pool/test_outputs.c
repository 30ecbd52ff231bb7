/* Files that come back from tasks. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <signal.h>

#define AWAIT_GO "until [ -e '$PWD'/go ]; do sleep .05; done"

START_TEST(out_chooses_what_returns)
{
    pool_start(1, "--slots 2");
    shell_ok("echo old >notes; shoal run --out 'r/{}.txt' --out 'tree{}' "
             "'echo {} >r/{}.txt; touch scratch; mkdir -p tree{}/e; ln -s ../r tree{}/l' ::: a b");
    ck_assert_str_eq(shell_ok("cat r/* treea/l/b.txt; ls -d treeb/e; ls scratch 2>&- || true"),
                     "a\nb\nb\ntreeb/e\n");
    assert_contains(shell("shoal run --in notes sed -i s/old/new/ notes").err,
                    "changed its input notes");
    ck_assert_str_eq(shell_ok("cat notes"), "old\n");
    ck_assert_str_eq(
        shell_ok("shoal run --in notes --out notes sed -i s/old/new/ notes; cat notes"), "new\n");
    shell_ok("shoal run --out all/ 'touch all/{}' ::: a b && [ -e all/a ] && [ -e all/b ]");
    shell_ok("! shoal run --out half 'echo some >half; false' && [ ! -e half ]");
}
END_TEST

START_TEST(files_come_back_with_no_command_waiting_and_after_waits_for_them)
{
    pool_start(3, "--slots 1");
    const char *first = pool_submit("--out big '" AWAIT_GO "; seq 2000000 >big'");
    const char *second =
        shell_ok("shoal submit --after %s 'wc -l <big >count' | tr -d '\\n'", first);
    shell_ok("touch go");
    shell_until("shoal status %s --json | jq -e '.state == \"succeeded\"'", second);
    ck_assert_str_eq(shell_ok("cat count"), "2000000\n");
    ck_assert_str_eq(shell_ok("job=$(shoal submit --out big 'sleep .3; echo fresh >big'); "
                              "shoal run --after $job --in big cat big"),
                     "fresh\n");
}
END_TEST

START_TEST(the_job_finishes_without_its_submitter_whose_files_wait_in_the_pool)
{
    pool_start(4, "--slots 1");
    const char *job =
        shell_ok("mkdir work; go=$PWD/go; cd work; for i in 1 2 3; do seq ${i}00000 >$i; done; "
                 "shoal submit --on a3 --in {} \"until [ -e $go ]; do sleep .05; done; "
                 "tac {} >{}.out\" ::: 1 2 3 | tr -d '\\n'");
    pool_kill(0);
    shell_ok("touch go");
    shell_until(
        "shoal status --dir a3 %s --json | jq -e '.state == \"succeeded\" and .files_waiting'",
        job);
    assert_contains(shell_ok("shoal status --dir a3 %s", job), "shoal fetch");
    shell_ok("mkdir -p bad/1.out; ! shoal fetch --dir a3 --to bad %s && "
             "shoal status --dir a3 %s --json | jq -e .files_waiting",
             job, job);
    shell_ok("[ ! -e work/1.out ] && shoal fetch --dir a3 --to got %s && "
             "for i in 1 2 3; do tac work/$i | cmp - got/$i.out || exit; done",
             job);
    pool_start_agent(0, "--slots 1");
    shell_until("cmp work/3.out got/3.out && cmp work/1.out got/1.out");
}
END_TEST

START_TEST(nothing_is_written_outside_the_destination)
{
    static const char *const refused[][2] = {
        {"--out ../x true", "not below the working directory"},
        {"--out {} true ::: ok /tmp/x", "\"/tmp/x\" is not below"},
        {"--out door/x true", "behind the symbolic link door"},
        {"--in ../outside true", "not below the working directory"},
        {"--in in 'ln -s /etc up'", "up is a link to /etc, outside"},
        {"--in in 'ln -s . here; ln -s here/.. up'", "up is a link to here/.., outside"},
        {"--in in 'mkdir door; echo x >door/x'", "door is a symbolic link"},
    };
    pool_start(1, "--slots 1");
    shell_ok("mkdir work outside; echo safe >outside/file; cd work; touch in; "
             "ln -s ../outside door; ln -s ../outside/file file");
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        shell_result result = shell("cd work; shoal run %s", refused[i][0]);
        ck_assert_int_ne(result.status, 0);
        assert_contains(result.err, refused[i][1]);
    }
    shell_ok("cd work; shoal run --out file 'echo new >file' && [ ! -L file ]");
    ck_assert_str_eq(shell_ok("ls outside; cat outside/file; ls work | xargs"),
                     "file\nsafe\ndoor file in\n");
}
END_TEST

START_TEST(earlier_results_are_neither_taken_for_new_ones_nor_overwritten)
{
    pool_start(1, "--slots 1");
    shell_ok("mkdir p; echo old >p/result");
    assert_contains(shell("shoal run --in p --out p/result 'echo new >p/resullt'").err,
                    "did not make its output p/result");
    assert_contains(shell("shoal wait $(shoal submit --in p 'echo new >p/result')").err,
                    "add --out p/result");
    shell_ok("shoal run --in p/result --out p/result true");
    ck_assert_str_eq(
        shell_ok("shoal run --out best 'mkdir ck; echo model >ck/9; ln -s ck/9 best'; cat best"),
        "model\n");

    const char *job = pool_submit("--out late 'echo stale >late; touch '$PWD'/made; " AWAIT_GO "'");
    shell_until("[ -e made ]");
    shell_ok("sleep .05; echo edited >late; touch go");
    assert_contains(shell("shoal wait %s", job).err, "a newer late has been written");
    ck_assert_str_eq(
        shell_ok("shoal rm --older-than 0; cat late; shoal fetch %s; cat late; shoal wait %s", job,
                 job),
        "edited\nstale\n");
    assert_contains(shell("shoal run --skip-done last --out 'o{#}' true ::: a").err, "with {#}");
}
END_TEST

START_TEST(a_changed_input_fails_the_job_and_is_kept_for_fetch)
{
    pool_start(1, "--slots 2");
    shell_ok("mkdir work; cd work; echo 'echo $N >result; touch made$N' >fit; chmod +x fit; "
             "N=1 shoal run --in . ./fit && N=1 shoal run --in . ./fit");
    shell_result second = shell("cd work; N=2 shoal run --in . ./fit");
    ck_assert_int_eq(second.status, 255);
    assert_contains(second.err, "add --out result ");
    ck_assert_str_eq(
        shell_ok("cd work; ls made2; cat result; ! shoal wait last && shoal fetch last && "
                 "cat result && shoal wait last"),
        "made2\n1\n2\n");

    shell_ok("mkdir d; echo old | tee a.txt b.txt d/a d/b; ln -s a.txt link");
    assert_contains(shell("shoal run --in {} sed -i s/old/new/ ::: a.txt b.txt").err,
                    "--out '{}' ");
    assert_contains(shell("shoal run --in d 'echo new >d/{}' ::: a b").err, "--out d/ ");
    ck_assert_int_eq(shell("shoal run --in link 'echo new >link'").status, 255);
    ck_assert_str_eq(shell_ok("cat ?.txt d/* | uniq; readlink link"), "old\na.txt\n");
    shell("shoal run --in a.txt 'echo {} >a.txt' ::: 1 2");
    assert_contains(shell("shoal fetch last").err, "another task has made a different a.txt");
}
END_TEST

START_TEST(a_kill_in_mid_transfer_leaves_no_partial_file)
{
    pool_start(4, "--slots 1 --allow-faults");
    shell_ok("shoal run --out big 'seq 3000000 >big'; mkdir got");
    ck_assert_int_eq(shell("ulimit -c 0 -f 5000; shoal fetch last --to got").status, 128 + SIGXFSZ);
    ck_assert_int_eq(shell("ulimit -c 0 -f 5000; shoal run --in big true").status, 128 + SIGXFSZ);
    ck_assert_str_eq(shell_ok("find got a0/spool/offers -type f"), "");

    shell_ok("mv big model; shoal fault --dir a3 delay 100ms");
    const char *job = pool_submit("--on a3 --out big 'seq 3000000 >big'");
    shell_until("ls a[0-2]/spool/arrivals/*.files");
    pool_kill(3);
    shell_ok("[ ! -e big ]");
    pool_start_agent(3, "--slots 1");
    shell_ok("shoal wait %s && cmp big model", job);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, out_chooses_what_returns);
    tcase_add_test(tests, files_come_back_with_no_command_waiting_and_after_waits_for_them);
    tcase_add_test(tests, the_job_finishes_without_its_submitter_whose_files_wait_in_the_pool);
    tcase_add_test(tests, nothing_is_written_outside_the_destination);
    tcase_add_test(tests, earlier_results_are_neither_taken_for_new_ones_nor_overwritten);
    tcase_add_test(tests, a_changed_input_fails_the_job_and_is_kept_for_fetch);
    tcase_add_test(tests, a_kill_in_mid_transfer_leaves_no_partial_file);
}
