/* State directories under the real systemd-tmpfiles, which many systems let loose on /var/tmp. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <stdlib.h>

#define LIST_STATE "find tmp/state ! -path '*/spool/*/*' | sort"

static void enter(void)
{
    pool_enter();
    g_autofree char *state = g_canonicalize_filename("tmp/state", NULL);
    g_setenv("SHOAL_DIR", state, TRUE);
}

/* Cleans `folder` until a file that is younger than all that is in it has gone. */
static void clean(const char *folder)
{
    shell_ok("echo \"d $PWD/%s - - - 10ms\" >aging.conf && touch %s/bait", folder, folder);
    shell_until("systemd-tmpfiles --clean $PWD/aging.conf && [ ! -e %s/bait ]", folder);
}

static const char *const cleaned[] = {"tmp", "tmp/state"};

START_TEST(nothing_is_removed_while_the_agents_are_up_stopped_or_killed)
{
    shell_ok("shoal up -n 2 && echo input >in && shoal away 1s && shoal back && "
             "shoal run --name kept --in in 'seq 9000; seq 9000 >made' >out");
    shell_until("[ $(find tmp -path '*/output/*' -type f | wc -l) = 4 ] && "
                "! find tmp -path '*/spool/*' -type f ! -path '*/work-*' | grep .");
    const char *stops[] = {"true", "shoal down",
                           "shoal up && kill -9 $(shoal peers --json | jq .[].pid)"};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        shell_ok("%s && " LIST_STATE " >before", stops[i]);
        clean(cleaned[_i]);
        shell_ok(LIST_STATE " | diff before - >&2");
    }
    shell_until("shoal up");
    shell_ok("shoal logs kept | cmp - out && shoal fetch kept --to again && cmp made again/made");
}
END_TEST

START_TEST(a_running_task_keeps_its_directory_and_its_output)
{
    shell_ok("shoal up && echo input >in && shoal submit --in in "
             "\"seq 9000; touch $PWD/started; until [ -e $PWD/go ]; do sleep 0.05; done; cat in\"");
    shell_until("[ -e started ]");
    clean(cleaned[_i]);
    shell_ok("touch go && shoal wait last && shoal logs last | cmp - <(seq 9000; echo input)");
}
END_TEST

START_TEST(files_from_before_there_were_marks_get_them_at_the_next_start)
{
    shell_ok("shoal up && echo input >in && shoal run --in in seq 9000 >out && shoal down && "
             "find tmp -type f -exec chmod -t {} + && shoal up && shoal down");
    shell_ok(LIST_STATE " >before");
    clean("tmp");
    shell_ok(LIST_STATE " | diff before - >&2");
}
END_TEST

START_TEST(an_agent_whose_store_is_deleted_takes_no_job_and_stops)
{
    pool_start_agent(0, "--slots 1");
    shell_ok("rm a0/store.db*; (shoal submit --dir a0 true >id 2>&1 & echo $! >submit.pid)");
    shell_until("grep 'has been deleted, so this agent stops' a0.log");
    shell_ok("kill $(cat submit.pid); ! grep -x '[0-9a-z]*' id");
}
END_TEST

void add_tests(TCase *tests)
{
    g_autofree char *program = g_find_program_in_path("systemd-tmpfiles");
    if (!program) {
        puts("skipped: there is no systemd-tmpfiles; scripts/test gets one");
        exit(EXIT_SKIPPED);
    }
    tcase_add_checked_fixture(tests, enter, pool_leave);
    tcase_add_loop_test(tests, nothing_is_removed_while_the_agents_are_up_stopped_or_killed, 0, 2);
    tcase_add_loop_test(tests, a_running_task_keeps_its_directory_and_its_output, 0, 2);
    tcase_add_test(tests, files_from_before_there_were_marks_get_them_at_the_next_start);
    tcase_add_test(tests, an_agent_whose_store_is_deleted_takes_no_job_and_stops);
}
