/* Tasks run only in the directory that the job was submitted from, however it is mounted. */
#include "tests/support/lab.h"
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <stdio.h>

/* Runs a command in a mount namespace of its own, with something mounted on `work`. sshfs talks to
 * its server through a pipe, and ends with the command. */
static const char with_script[] =
    "#!/bin/bash\n"
    "[ \"$INSIDE\" ] || INSIDE=1 exec unshare -rm \"$0\" \"$@\"\n"
    "unset INSIDE\n"
    "if [ $1 = tmpfs ]; then mount -t tmpfs none work; else\n"
    "  mkdir -p whole; mount --bind . whole\n"
    "  setpriv --pdeathsig KILL sshfs -f -o ssh_command=$PWD/serve lab:$PWD/whole/$1 work "
    ">&- 2>&- &\n"
    "  until grep -q \"$PWD/work \" /proc/self/mounts; do kill -0 $! || exit; sleep .02; done\n"
    "fi\n"
    "shift; exec \"$@\"\n";

static bool prepare_sshfs(void)
{
    g_autofree char *server = lab_find_sftp_server();
    ck_assert(g_file_set_contents("with", with_script, -1, NULL));
    shell_ok("printf '#!/bin/sh\\nexec %s\\n' >serve; chmod +x with serve; mkdir work one two",
             server ? server : "false");
    bool works = shell("./with one true").status == 0;
    if (!works)
        fputs("skipped: this user may not mount sshfs, or it is not installed\n", stderr);
    return works;
}

/* Runs a script in `work`, as that agent sees it. */
static shell_result at(int agent, const char *script)
{
    return shell("nsenter -U -m --preserve-credentials -t $(cat a%d.pid) sh -c "
                 "'cd \"$0\"/work && SHOAL_DIR=$0/a%d && %s' $PWD",
                 agent, agent, script);
}

START_TEST(the_roots_of_two_mounts_are_told_apart_though_their_inodes_are_equal)
{
    if (!prepare_sshfs())
        return;
    pool_start_agent_under("./with one", 0, "--slots 1");
    pool_start_agent_under("./with two", 1, "--slots 1");
    pool_start_agent_under("./with tmpfs", 2, "--slots 1");
    pool_start_agent_under("./with one", 3, "--slots 1");
    pool_await(4);
    assert_contains(at(0, "shoal run --on a1 touch made").err, "a1 does not share the directory");
    assert_contains(at(0, "shoal run --on a2 touch made").err, "a2 does not share the directory");
    assert_contains(at(2, "shoal run --on a0 touch made").err, "a0 does not share the directory");
    ck_assert_int_eq(at(0, "shoal run --on a3 touch shared").status, 0);
    ck_assert_str_eq(shell_ok("find one two -type f"), "one/shared\n");
}
END_TEST

START_TEST(a_folder_that_sshfs_shares_is_used_from_either_side_until_it_is_replaced)
{
    if (!prepare_sshfs())
        return;
    pool_start(1, "--slots 1");
    pool_start_agent_under("./with work", 1, "--slots 1");
    pool_await(2);
    shell_ok("cd work; shoal run --on a1 touch there");
    ck_assert_int_eq(at(1, "shoal run --on a0 touch back").status, 0);
    assert_contains(shell("shoal doctor work | grep '^a1 .*directory'").out, "shares");
    ck_assert_str_eq(shell_ok("ls -A work"), "back\nthere\n");

    shell_result result =
        shell("top=$PWD; mkdir work/fit; cd work/fit; shoal run --on a1 \"echo {} >>$top/starts; "
              "cd $top/whole/work; mv fit old; cp -a old fit\" ::: 1 2 3");
    assert_contains(result.err, "a1 does not share the directory");
    ck_assert_str_eq(shell_ok("cat starts"), "1\n");
}
END_TEST

static const char *const replacements[] = {
    "mv work old; cp -a old work",
    "rm -r work/; sleep .02; mkdir work",
    "mv work old; mkdir new; ln -s new work",
};

START_TEST(no_task_runs_in_a_directory_that_has_taken_the_place_of_the_jobs)
{
    pool_start(1, "--slots 1");
    shell_result result = shell(
        "top=$PWD; mkdir work; cd work; shoal run \"cd $top; echo {} >>starts; %s\" ::: 1 2 3",
        replacements[_i]);
    ck_assert_int_eq(result.status, 2);
    assert_contains(result.err, "has another at that path");
    ck_assert_str_eq(shell_ok("cat starts"), "1\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, the_roots_of_two_mounts_are_told_apart_though_their_inodes_are_equal);
    tcase_add_test(tests, a_folder_that_sshfs_shares_is_used_from_either_side_until_it_is_replaced);
    tcase_add_loop_test(tests, no_task_runs_in_a_directory_that_has_taken_the_place_of_the_jobs, 0,
                        G_N_ELEMENTS(replacements));
}
