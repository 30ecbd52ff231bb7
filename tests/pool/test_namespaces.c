/* A real partition and a real full disk, in namespaces that the test makes. */
#include "tests/support/latch.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* In a network of its own, with a cable to the bridge in the test's. */
static void start_host(int index)
{
    int hub = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    ck_assert(hub >= 0 && unshare(CLONE_NEWNET) == 0);
    shell_ok("ip link add eth0 type veth peer name port%d netns /proc/%d/fd/%d && "
             "ip address add 10.0.0.%d/24 dev eth0 && ip link set eth0 up && ip link set lo up",
             index, getpid(), hub, index + 1);
    g_autofree char *options = g_strdup_printf("--slots 1 --listen 10.0.0.%d:7700", index + 1);
    pool_start_agent(index, options);
    ck_assert(setns(hub, CLONE_NEWNET) == 0);
    close(hub);
    shell_ok("ip link set port%d master hub up", index);
}

static void filter_at_home(const char *rules)
{
    shell_ok("nsenter --net --target $(cat a0.pid) nft '%s'", rules);
}

START_TEST(a_job_goes_on_while_its_home_is_cut_off_and_the_pool_heals)
{
    shell_ok("ip link add hub type bridge && ip link set hub up");
    for (int i = 0; i < 3; i++)
        start_host(i);
    pool_await(3);
    latch_close();
    pool_submit("--array 1-12 ./task");
    latch_await(3);

    filter_at_home("table inet cut { chain in { type filter hook input priority 0; policy drop; }; "
                   "chain out { type filter hook output priority 0; policy drop; }; }");
    latch_await_end(0);
    latch_finish(1, 12);
    shell_until("grep 'a0 is thought dead' a1.log && grep 'a1 is thought dead' a0.log");

    filter_at_home("delete table inet cut");
    pool_await(3);
    latch_finish(0, 12);
    ck_assert_int_eq(latch_count_starts(), 13);
}
END_TEST

START_TEST(a_full_disk_refuses_new_jobs_and_loses_nothing)
{
    shell_ok("mkdir a0 && mount -t tmpfs -o size=16m,mode=700 small a0");
    pool_start(1, "--slots 1");
    assert_contains(shell("shoal run head -c 20000000 /dev/zero").err, "fill the agent's disk");
    latch_close();
    shell_ok("FREE=5 shoal submit --array 1-50 ./task");
    latch_await(1);

    assert_contains(shell("LC_ALL=C cat /dev/zero >a0/filler").err, "No space left");
    shell_result refused = shell("shoal submit true");
    ck_assert_int_eq(refused.status, 255);
    assert_contains(refused.err, "the disk of a0 is full");
    latch_open();
    shell_until("grep 'cannot write' a0.log");

    shell_ok("rm a0/filler");
    latch_finish(0, 50);
    pool_kill(0);
    pool_start_agent(0, "--slots 1");
    latch_finish(0, 50);
    shell_ok("umount --lazy a0");
}
END_TEST

START_TEST(a_file_that_fits_nowhere_fails_only_its_task)
{
    shell_ok("for a in a1 a2; do mkdir $a && mount -t tmpfs -o size=16m,mode=700 small $a; done");
    pool_start(3, "--slots 1");
    assert_contains(shell("shoal run --on a0 --out o 'head -c 20000000 /dev/zero >o'").err,
                    "does not fit on the disks of the job's keepers");
    shell_result result = shell("head -c 8000000 /dev/urandom >large; echo 1 >1; echo 2 >2; "
                                "shoal run -k --on a1,a2 --in {} cat ::: 1 2 large");
    ck_assert_str_eq(result.out, "1\n2\n");
    assert_contains(result.err, "1 of 3 tasks failed");
    assert_contains(result.err, "no room on its disk");
    shell_ok("umount --lazy a1 a2");
}
END_TEST

START_TEST(spare_inputs_make_room_for_new_ones)
{
    shell_ok("mkdir a0 && mount -t tmpfs -o size=32m,mode=700 small a0");
    pool_start(1, "--slots 1 --cache 1G");
    shell_ok("for i in 1 2 3 4 5 6; do head -c 8000000 /dev/urandom >$i; "
             "shoal run --in {} md5sum ::: $i | md5sum -c || exit; done");
    shell_ok("umount --lazy a0");
}
END_TEST

/* Runs this program again as the root of new namespaces, from which no packet can leave. */
static void move_into_namespaces(void)
{
    int status = 0;
    char script[] = "ip link add hub type bridge && ip link add type veth && "
                    "nft add table inet trial && mount -t tmpfs trial /tmp";
    char *trial[] = {"unshare", "-rnm", "sh", "-c", script, NULL};
    if (!g_spawn_sync(NULL, trial, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                      NULL) ||
        status != 0) {
        puts("Skipped: this user may not make namespaces with a bridge, nftables and a tmpfs.");
        exit(EXIT_SKIPPED);
    }
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_setenv("IN_NAMESPACES", "1", TRUE);
    execlp("unshare", "unshare", "-rnm", "sh", "-c", "ip link set lo up && exec \"$0\"", program,
           NULL);
    g_error("cannot run unshare");
}

void add_tests(TCase *tests)
{
    g_autofree char *path = g_strconcat(g_getenv("PATH"), ":/usr/sbin:/sbin", NULL);
    g_setenv("PATH", path, TRUE);
    if (!g_getenv("IN_NAMESPACES"))
        move_into_namespaces();
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_job_goes_on_while_its_home_is_cut_off_and_the_pool_heals);
    tcase_add_test(tests, a_full_disk_refuses_new_jobs_and_loses_nothing);
    tcase_add_test(tests, a_file_that_fits_nowhere_fails_only_its_task);
    tcase_add_test(tests, spare_inputs_make_room_for_new_ones);
}
