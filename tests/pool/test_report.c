/* `shoal report` and `shoal export`, on real pools. */
#include "tests/support/false_clock.h"
#include "tests/support/latch.h"
#include "tests/support/page.h"
#include "tests/support/printed.h"
#include "tests/support/suite.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#define TIMELINE "Tasks by agent"
#define TROUBLES SECTION("Failed and lost attempts")
#define BARS "count(" DRAWN(TIMELINE, "rect") "/*)"

START_TEST(any_agent_reports_each_attempt_and_who_gave_it)
{
    pool_start(2, "--slots 2");
    shell("shoal run --name fit --retries 2 --array 1-12 "
          "'[ {} != 5 ] || { echo no fit >&2; exit 3; }; [ {} != 7 ] || sleep 0.3'");
    assert_contains(shell("shoal report fit --dir a1 && mv *.html p").err, "wrote ");
    ck_assert_double_eq(page_number("p", BARS), 13);
    ck_assert_str_eq(page_text("p", TILE("Tasks ended") "[2]"), "1 failed; 13 attempts");
    assert_contains(page_text("p", TROUBLES "//tr[2]"), "failed, retried");
    assert_contains(page_text("p", TROUBLES "//tr[3]"), "exit 3: no fit");
    assert_contains(page_text("p", SECTION("The slowest tasks")), "[ 7 != 7 ]");
    assert_contains(page_text("p", SECTION("Who sent work to whom")), " from a0");
    assert_contains(page_text("p", SECTION("Load over time")), "VQL (s");
    ck_assert_double_ge(page_number("p", TILE("Makespan") "[2]"), 1);
    shell_ok("shoal report fit -o t.svg && xmllint --noout t.svg && grep -q 'Task 7' t.svg");

    shell_ok("echo \"$(date +%%s) - a1 was unplugged\" >f; shoal report fit --faults f -o - >p");
    assert_contains(page_text("p", SECTION("Faults")), "a1was unplugged");
    assert_contains(shell("echo 5 4 a1 x >f; shoal report fit --faults f").err, "f, line 1");
    assert_contains(shell("echo 4 5 b x >f; shoal report fit --faults f").err, "no such agent");
    assert_contains(shell("shoal report fit -o /dev/full").err, "cannot write /dev/full");
}
END_TEST

START_TEST(a_job_is_reported_before_any_result_and_once_cancelled)
{
    pool_start(1, "--slots 2");
    latch_close();
    pool_submit("--array 1-5 ./task");
    latch_await(2);
    shell_ok("shoal report last -o p");
    assert_contains(page_text("p", "//body"), "2 running, 3 waiting. It is still running");
    assert_contains(page_text("p", "//body"), "No attempt at a task has ended");
    assert_contains(shell("shoal export").err, "nothing to export");
    shell_ok("shoal cancel last; shoal report last -o p");
    assert_contains(page_text("p", "//header"), "Its tasks: 5 cancelled.");
    ck_assert_double_eq(page_number("p", BARS), 2);
}
END_TEST

START_TEST(a_false_clock_and_a_lost_agent_leave_the_timeline_whole)
{
    pool_start(2, "--slots 1");
    pool_start_with_false_clock(2, "+86400");
    pool_await(3);
    latch_close();
    pool_submit("--array 1-3 ./task");
    latch_await(3);
    latch_open();
    shell_ok("shoal wait last; shoal report last -o p");
    assert_contains(page_text("p", SECTION(TIMELINE)), "a2 is 24 h 00 min fast");
    ck_assert_ptr_null(strstr(page_text("p", TILE("Makespan")), " h "));
    ck_assert_ptr_null(strstr(page_text("p", SECTION("Load over time")), "missing"));

    const char *first = g_strchomp((char *)shell_ok("shoal status last --json | jq -r .id"));
    shell_ok("rm -r locks waiting");
    latch_close();
    pool_submit("--array 1-3 ./task");
    latch_await(3);
    pool_kill(2);
    latch_open();
    shell_ok("shoal wait last; shoal report last -o p; shoal report %s -o q", first);
    assert_contains(page_text("p", TROUBLES "//tr[2]"), "a2unknown");
    assert_contains(page_text("p", SECTION("Load over time")), "missing for a2");
    assert_contains(page_text("q", SECTION(TIMELINE)), "a2 was about 24 h");
    ck_assert_ptr_null(strstr(page_text("q", TILE("Makespan")), " h "));
}
END_TEST

START_TEST(a_job_of_several_pages_is_exported_whole_and_replayed)
{
    pool_start(2, "--slots 3");
    shell("shoal run --retries 2 --array 1-1100 false; shoal run --dir a1 true");
    shell_ok("shoal export -o t");
    ck_assert_str_eq(shell_ok("awk '/^; Agent/ { print $3, $4, $6 }' t"), "1 3 a0\n2 3 a1\n");
    ck_assert_str_eq(shell_ok("awk '!/^;/ { print NF, $11, $12, $13 }' t | uniq -c | xargs"),
                     "2200 18 0 1 1 1 18 1 2 2\n");
    ck_assert_str_eq(shell_ok("shoal export last last | grep -vc '^;'"), "1\n");
    assert_contains(shell("shoal export --since 1ms").err, "nothing to export");
    g_autoptr(json_t) rows = simulate("what-if --trace t --add 2 --seeds 1");
    ck_assert_double_eq(number_in(json_array_get(rows, 2), "slots"), 12);
}
END_TEST

static int listen_on_loopback(int *port)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ck_assert(bind(server, (struct sockaddr *)&address, size) == 0 && listen(server, 8) == 0);
    ck_assert(getsockname(server, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return server;
}

/* Writes the document as the browser has built it, once it has loaded. */
static void browse(const char *page, const char *built)
{
    shell_ok("HOME=$PWD timeout 50 chromium --headless --disable-gpu --disable-quic --no-first-run "
             "--disable-background-networking --disable-component-update --disable-sync "
             "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir=profile "
             "%s --timeout=20000 --dump-dom file://$PWD/%s >%s",
             geteuid() == 0 ? "--no-sandbox" : "", page, built);
}

/* The page's policy is taken out, since it would hide a lapse from the server here. */
START_TEST(in_a_browser_markup_stays_text_and_secrets_stay_out)
{
    if (shell("command -v chromium").status != 0) {
        fputs("skipped: there is no chromium\n", stderr);
        return;
    }
    int port = 0, server = listen_on_loopback(&port);
    g_autofree char *markup = g_strdup_printf(
        "</title></text></svg><img src=http://127.0.0.1:%d/><script>1</script>", port);
    g_setenv("MARKUP", markup, TRUE);
    pool_start(1, "--slots 1");
    shell("m=$MARKUP; unset MARKUP; export API_TOKEN=hunter2 DATABASE=pg://me:opensesame@db;"
          "shoal run --name '<i>n</i>' 'echo {} $DATABASE >&2; exit 1 #' ::: \"$m\" $API_TOKEN;"
          "echo \"1 - - $m\" >f");
    shell_ok("shoal report last --faults f -o - | grep -v Content-Security-Policy >p.html");
    shell_ok("! grep -E 'hunter2|opensesame' p.html");
    assert_contains(page_text("p.html", TROUBLES), "exit 1: $API_TOKEN $DATABASE");

    browse("p.html", "built");
    g_autofree char *escaped = g_markup_escape_text(markup, -1);
    assert_contains(shell_ok("grep -F 'exit 1:' built"), escaped);
    assert_contains(shell_ok("grep '<path.*<title>' built"), escaped);
    shell_ok("! grep -E '<(img|script|link|b|i)\\b|<[^>]* (src|href)=|url\\(|@import' built");
    ck_assert_int_eq(poll(&(struct pollfd){server, POLLIN, 0}, 1, 0), 0);
    close(server);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, any_agent_reports_each_attempt_and_who_gave_it);
    tcase_add_test(tests, a_job_is_reported_before_any_result_and_once_cancelled);
    tcase_add_test(tests, a_false_clock_and_a_lost_agent_leave_the_timeline_whole);
    tcase_add_test(tests, a_job_of_several_pages_is_exported_whole_and_replayed);
    tcase_add_test(tests, in_a_browser_markup_stays_text_and_secrets_stay_out);
}
