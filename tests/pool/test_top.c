/* `shoal top`, in a real terminal and on real pools. */
#include "tests/support/latch.h"
#include "tests/support/screen.h"
#include "tests/support/suite.h"

#include <signal.h>

#define TOP "shoal top --interval 100ms"

static void leave(void)
{
    screen_close();
    pool_leave();
}

static void quit_by(const char *key)
{
    screen_press(key);
    screen_await("^exit 0");
}

START_TEST(it_shows_loads_jobs_and_migrations_at_any_agent)
{
    latch_close();
    pool_start(3, "--slots 1");
    screen_open(80, 24, TOP " --dir a2 </dev/null");
    screen_await("3 agents +○ 3 light +0 running, 3 slots");
    screen_await("no migration");
    g_setenv("FREE", "4", TRUE);
    pool_submit("--name sweep --once --array 1-40 ./task");
    latch_await(3);
    screen_await("a0 +heavy +1/1 +[0-9]+ +[0-9.]+ +[0-9.]+ +━+.*[▂▃▄▅▆▇]$");
    screen_await("running .* 4/40 +3 +0 +[0-9]+s +sweep: \\./task");
    screen_await("[0-9:]{8} +[0-9]+ +a0 → a[12]");
    assert_contains(screen_capture(), "\033[38;5;166m");

    screen_press("Enter");
    screen_await("> agent a0");
    screen_await("Its latest decision");
    screen_await("│ *[▁▂▃▄▅▆▇█]+$");
    screen_press("Escape");
    screen_resize(130, 30);
    screen_await("SLOTS +GAVE +TOOK +TNO");
    screen_resize(20, 5);
    screen_await("top needs");
    screen_resize(80, 24);
    screen_press("t");
    screen_await("-10 min .* now");
    latch_open();
    screen_await("succeeded +━+ +40/40");
    quit_by("q");
}
END_TEST

START_TEST(keys_open_a_job_its_failures_and_a_tasks_output)
{
    pool_start(2, "--slots 2");
    shell("shoal run --array 1-300 'echo out {}; [ {} != 250 -o -e mended ] || "
          "{ seq 50000; echo no luck >&2; exit 3; }' >/dev/null");
    screen_open(80, 24, TOP);
    screen_await("failed .* 300/300 +0 +1 ");
    screen_press("Enter");
    screen_await("300: 299 succeeded, 1 failed");
    screen_press("End");
    screen_await("▸ *300 +succeeded +a[01] +1 .* 300$");
    screen_press("f");
    screen_await("▸ *250 +failed .* exit 3: no luck");
    screen_press("Enter");
    screen_await("^ no luck$");
    screen_press("Tab");
    screen_await("STDOUT, 288902 bytes: the end");
    screen_await("^ 50000$");
    screen_press("PPage");
    screen_await("^ 49970$");
    screen_press("Left");
    shell_ok("touch mended; shoal retry last; shoal wait last");
    screen_await("no task has failed");
    shell_ok("shoal rm last");
    screen_await("the job has been removed");
    quit_by("q");
}
END_TEST

static const struct {
    const char *setting;
    const char *accented; /* how é shows */
} plain_terminals[] = {{"NO_COLOR=1", "é"}, {"TERM=vt100 LC_ALL=C", "\\?"}};

START_TEST(what_tasks_print_stays_text_without_colour_or_unicode)
{
    pool_start(1, "--slots 1");
    pool_submit("$'seq 99999; printf \"%s\\\\n\" {}; until [ -e go ]; do sleep .1; done; echo "
                "more; sleep 99' "
                "::: $'\\e[31m\\e[2J\\a\\xffcaf\\xc3\\xa9'");
    g_autofree char *command = g_strconcat(plain_terminals[_i].setting, " " TOP, NULL);
    g_autofree char *spelled = g_strconcat("\\\\x1b\\[31m\\\\x1b\\[2J\\\\x07\\\\xffcaf",
                                           plain_terminals[_i].accented, "$", NULL);
    g_autofree char *alone = g_strconcat("^ ", spelled, NULL);
    screen_open(80, 24, command);
    screen_await("a0 +middle");
    ck_assert(!strstr(screen_capture(), "\033[38;") && !strstr(screen_capture(), "\033[36m"));
    ck_assert_int_eq(g_str_is_ascii(screen_capture()), _i == 1);
    screen_press("Enter");
    screen_await(spelled);
    screen_press("Enter");
    screen_await(alone);
    ck_assert(!strstr(screen_capture(), "\033[31m"));
    shell_ok("touch go");
    screen_await("^ more$");
    quit_by("C-c");
}
END_TEST

START_TEST(it_rides_out_agents_that_hang_and_die)
{
    pool_start(3, "--slots 1");
    shell_ok("shoal run --dir a1 --name kept true");
    shell_until("shoal status kept --json | jq -e '.keepers | length == 3'");
    screen_open(80, 24, TOP);
    screen_await("3 light");
    pool_kill(1);
    screen_await("a1 +(silent|down) +no answer");
    screen_await("2 light +× 1 out");
    screen_await("succeeded .* kept: true");
    pool_kill(0);
    screen_await("the agent in .*a0 does not|q quit +the agent in .*…");
    screen_await("as of [0-9:]{8}");
    pool_start_agent(0, "--slots 2");
    screen_await("a0 +light +0/2");
    pool_signal(0, SIGSTOP);
    screen_press("s");
    screen_await("sorted by VQL");
    quit_by("q");
}
END_TEST

START_TEST(more_agents_than_rows_scroll_and_an_old_job_stays_in_sight)
{
    shell_ok("shoal up -n 16 --slots 1; shoal submit --name long sleep 99; for i in {1..12}; do "
             "shoal run true; done");
    screen_open(80, 24, TOP);
    screen_await("^ [○●]{10} [○●]{6}$");
    screen_await("running .* long: sleep 99");
    screen_await("1-[0-9] of 11$");
    screen_press("Tab End");
    screen_await("▸a15 ");
    screen_await("[0-9]+-16 of 16$");
    quit_by("q");
}
END_TEST

START_TEST(it_says_what_it_lacks)
{
    assert_contains(shell("shoal top").err, "no agent is up");
    pool_start(1, "--slots 1");
    shell_result piped = shell("shoal top | cat; exit ${PIPESTATUS[0]}");
    ck_assert_int_eq(piped.status, 255);
    ck_assert_str_eq(piped.out, "");
    assert_contains(piped.err, "needs a terminal");
    assert_contains(shell("shoal top --interval 1ms").err, "100ms or more");
    screen_open(100, 24, "TERM=dumb shoal top; TERM=none-such shoal top");
    screen_await("^exit 255");
    ck_assert_str_eq(shell_ok("grep -c 'cannot draw' screen"), "2\n");
}
END_TEST

START_TEST(it_does_not_say_that_there_is_no_job_when_it_cannot_tell)
{
    pool_start(1, "--slots 1");
    pool_start_agent(1, "--slots 0");
    pool_await(2);
    screen_open(80, 24, TOP " --dir a1");
    screen_await("none; .shoal run");
    shell_ok("shoal down --now");
    screen_await("cannot reach a0, so jobs may be missing");
    ck_assert(!strstr(screen_capture(), "none; "));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, leave);
    tcase_add_test(tests, it_does_not_say_that_there_is_no_job_when_it_cannot_tell);
    tcase_add_test(tests, it_shows_loads_jobs_and_migrations_at_any_agent);
    tcase_add_test(tests, keys_open_a_job_its_failures_and_a_tasks_output);
    tcase_add_loop_test(tests, what_tasks_print_stays_text_without_colour_or_unicode, 0,
                        G_N_ELEMENTS(plain_terminals));
    tcase_add_test(tests, it_rides_out_agents_that_hang_and_die);
    tcase_add_test(tests, more_agents_than_rows_scroll_and_an_old_job_stays_in_sight);
    tcase_add_test(tests, it_says_what_it_lacks);
}
