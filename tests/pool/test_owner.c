/* An agent as a guest on someone's machine: priority, absence, privacy, settings and checks. */
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <unistd.h>

static void assert_refused(const char *script, const char *reason)
{
    shell_result result = shell("%s", script);
    ck_assert_int_eq(result.status, 255);
    assert_contains(result.err, reason);
}

START_TEST(tasks_run_at_low_priority)
{
    pool_start(1, "--slots 1");
    ck_assert_str_eq(shell_ok("shoal run 'ionice; [ $(nice) -ge 10 ]'"), "best-effort: prio 7\n");
    shell_ok("shoal run --timeout 20 'while grep -v \"nice 10\" /proc/self/autogroup; do sleep .1; "
             "done'");
}
END_TEST

START_TEST(an_agent_that_is_away_starts_nothing_even_after_a_restart)
{
    pool_start(2, "--slots 1");
    shell_ok("shoal away 2h");
    ck_assert_str_eq(shell_ok("shoal run --array 1-20 ': {}; echo $SHOAL_AGENT' | sort -u"),
                     "a1\n");
    shell_ok("shoal away --on a1");
    pool_kill(1);
    pool_start_agent(1, "--slots 1");
    shell_until("shoal peers --json | jq -e 'all(.load == \"away\" and .slots == 0)'");
    pool_submit("'echo $SHOAL_AGENT'");
    assert_contains(shell_ok("shoal status last 2>&1"), "is away");
    ck_assert_str_eq(shell_ok("shoal back && shoal wait last >&2 && shoal logs last"), "a0\n");
    assert_refused("shoal away soon", "needs a duration");
    assert_refused("shoal back --on a9", "no agent called \"a9\"");
}
END_TEST

START_TEST(the_config_file_gives_way_to_the_host_and_the_command_line)
{
    shell_ok(
        "mkdir shoal; printf '[agent]\\nslots = 3\\nlabel = x; y\\nmem = 1G\\n"
        "[agent %%s]\\nslots = 5\\n[agent elsewhere]\\nslots = 7\\n' $(hostname -s) >shoal/config");
    pool_start(1, "--mem 2G");
    shell_ok(
        "shoal peers --json | jq -e '.[0] | .slots == 5 and .labels == \"x,y\" and .mem_gib == 2'");
    assert_refused("echo -e '[agent]\\nslot = 3' >shoal/config; shoal agent",
                   "no setting \"slot\"");
    assert_refused("echo '[agnet]' >shoal/config; shoal agent", "not [agnet]");
    assert_refused("echo nonsense >shoal/config; shoal agent", "shoal/config: ");
}
END_TEST

START_TEST(a_long_log_is_set_aside)
{
    shell_ok("shoal up && truncate -s 2M a0/agent.log");
    shell_until("[ -s a0/agent.log.1 ] && [ $(stat -c %%s a0/agent.log) -lt 1000 ]");
}
END_TEST

START_TEST(doctor_names_a_wrong_key_and_an_agent_that_is_down)
{
    pool_start(2, "--slots 1");
    const char *failed =
        "shoal doctor --json | jq -r '.[] | select(.ok or .check == \"disk\" | not) | .detail'";
    ck_assert_str_eq(shell_ok("%s", failed), "");
    shell_ok("shoal keygen other.key && shoal up --dir other -- --key other.key --join "
             "$(shoal peers --json | jq -r '.[0].address')");
    shell_until("shoal doctor --dir other | grep 'another key'");
    shell_ok("shoal down --dir other && shoal down --dir a1");
    shell_until("shoal doctor | grep 'yes  *was stopped'");
    pool_start_agent(2, "--slots 1");
    shell_until("shoal doctor | grep '^a2 .*shares'");
    shell_ok("shoal down --now --dir a2");
    shell_until("%s | grep 'is down'", failed);
    ck_assert_int_eq(shell("shoal doctor").status, 1);
}
END_TEST

START_TEST(deploy_refuses_bad_input_before_it_starts_anything)
{
    assert_refused("shoal deploy --ssh false", "no hosts");
    assert_refused("shoal deploy --ssh false 'a;b'", "\"a;b\" is not a host's name");
    assert_refused("printf '# lab\\na b\\n' >hosts; shoal deploy --ssh false -f hosts",
                   "hosts, line 2");
    assert_refused("echo a --key k >hosts; shoal deploy --ssh false -f hosts a",
                   "sets --key itself");
    assert_refused("shoal deploy --ssh false --port 0 a", "--port takes");
    assert_refused("shoal deploy --ssh false --from . a", "holds no Shoal");
    shell_ok("[ ! -e a0 ]");
}
END_TEST

START_TEST(a_key_that_others_can_read_is_refused)
{
    assert_refused("chmod 640 pool.key; shoal agent --key pool.key", "others can read");
}
END_TEST

START_TEST(another_user_can_neither_submit_nor_read)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal run echo secret && cp $(type -P shoal) copy && chmod 755 . copy");
    const char *other = "setpriv --reuid 65534 --regid 65534 --clear-groups";
    shell_ok("%s ./copy --version && ! %s ls a0", other, other);
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(shell("%s ./copy submit true", other).status, 255);
        assert_contains(shell("%s ./copy logs last", other).err, "Permission denied");
        shell_ok("chmod 777 a0 a0/control"); /* the owner's slip must not open it */
    }
    shell_ok("! %s grep -rs secret a0", other);
    ck_assert_str_eq(shell_ok("shoal status --json | jq length"), "1\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, tasks_run_at_low_priority);
    tcase_add_test(tests, an_agent_that_is_away_starts_nothing_even_after_a_restart);
    tcase_add_test(tests, the_config_file_gives_way_to_the_host_and_the_command_line);
    tcase_add_test(tests, a_long_log_is_set_aside);
    tcase_add_test(tests, doctor_names_a_wrong_key_and_an_agent_that_is_down);
    tcase_add_test(tests, deploy_refuses_bad_input_before_it_starts_anything);
    tcase_add_test(tests, a_key_that_others_can_read_is_refused);
    if (geteuid() == 0)
        tcase_add_test(tests, another_user_can_neither_submit_nor_read);
    else
        puts("skipped: only root can play another user");
}
