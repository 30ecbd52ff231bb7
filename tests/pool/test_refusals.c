/* What Shoal refuses, and how it says so. */
#include "common/key.h"
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <czmq.h>
#include <sodium.h>

static const struct {
    const char *script;
    const char *said;
} refusals[] = {
    {"shoal agent --dir a0 --key pool.key", "another agent is already running"},
    {"shoal agent --dir b --listen $(shoal peers --json | jq -r '.[0].address')", "already in use"},
    {"shoal agent --dir b --listen 127.0.0.1:99999", "port is a number"},
    {"shoal agent --dir c --join 127.0.0.1:1", "no key"},
    {"shoal agent --dir b --slots -1", "--slots"},
    {"echo short >bad; chmod 600 bad; shoal agent --dir b --key bad", "not a key file"},
    {"shoal keygen open; chmod 644 open; shoal agent --dir b --key open", "others can read"},
    {"shoal keygen pool.key", "File exists"},
    {"shoal frobnicate", "no command \"frobnicate\""},
    {"shoal run --frobnicate true", "--frobnicate"},
    {"shoal run --header : echo", "use --csv"},
    {"shoal run --colsep '' echo ::: a", "cannot separate cells"},
    {"shoal run --array 1-2 --array 5-6 echo", "write --array 1-2,5-6"},
    {"shoal run -j1 --jobs=2 true", "--jobs is given twice"},
    {"shoal run --env A=1 --env A=2 true", "sets A twice"},
    {"shoal run --array 1-4%2 --max-running 3 echo", "the same limit"},
    {"shoal run --wd 'run{}' true ::: a", "--wd is the same for all tasks"},
    {"shoal run --on a0,typo true", "name or label \"typo\""},
    {"shoal run echo ::: a b c :::+ 1 2", "2 values is paired with one of 3"},
    {"shoal submit -k true", "give it to 'run'"},
    {"shoal run echo {%} ::: a", "--gpus"},
    {"shoal run echo '{= s/a/b/ =}' ::: a", "Perl"},
    {"shoal run echo {2} ::: a", "no input {2}"},
    {"shoal run cat {} '|' wc ::: a", "quote the whole command"},
    {"shoal run echo {} '>' out ::: a", "quote the whole command"},
    {"shoal run echo <<<a", "data on stdin"},
    {"(sleep .3; echo late) | shoal run sleep 1", "data on stdin"},
    {"(sleep 2.2; seq 5) | timeout 20 shoal run touch pwned", "data on stdin"},
    {"(sleep .3; seq 5) | cat | shoal submit touch pwned", "data on stdin"},
    {"command shoal run touch pwned < <(sleep .3; seq 5)", "data on stdin"},
    {"shoal run 'echo $(( {} + 1 ))' ::: 'x[$(touch pwned)]'", "arithmetic"},
    {"shoal run '[[ {} -gt 1 ]]' ::: 'x[$(touch pwned)]'", "arithmetic"},
    {"shoal run 'a[{}]=1' ::: 'x[$(touch pwned)]'", "arithmetic"},
    {"shoal run 'echo ${PWD:{}}' ::: 'x[$(touch pwned)]'", "arithmetic"},
    {"shoal run 'true; let n={}' ::: 'x[$(touch pwned)]'", "arithmetic"},
    {"shoal run 'echo a;' ::: true", "cannot follow this script"},
    {"shoal run ''", "command is empty"},
    {"mkdir gone; cd gone; rmdir ../gone; shoal run true", "working directory"},
    {"shoal run --cpus x true", "shoal: --cpus takes"},
    {"shoal run echo :::: missing", "missing: No such file"},
    {"printf 'a\\0b\\0' | shoal run echo {}", "add -0"},
    {"shoal run --array 5-1 echo", "--array"},
    {"shoal run --array 1-99999999999 echo", "limit of 20000000"},
    {"shoal run echo ::: $(seq 5000) ::: $(seq 5000)", "limit of 20000000"},
    {"tr '\\0' x </dev/zero | shoal run echo {}", "limit of 131000"},
    {"shoal run --mem 500 true", "with a unit"},
    {"shoal run --timeout soon true", "--timeout"},
    {"shoal run --halt now,success=1 true", "--halt"},
    {"shoal run --gpus 1 true", "too few GPUs"},
    {"shoal run --cpus 3 true", "too few slots"},
    {"shoal run --on elsewhere true", "--on"},
    {"shoal run --after '' true", "empty"},
    {"shoal run --name $'\\e[2J' true", "--name"},
    {"printf 'rate,seed\\n1,2\\n' >s.csv; shoal run --csv s.csv echo {rat}",
     "no column \"rat\" (it has: rate, seed)"},
    {"printf 'rate,seed\\n1,2\\n3\\n' >s.csv; shoal run --csv s.csv echo {rate}",
     "line 3: the row ends before column \"seed\""},
    {"shoal wait nosuch", "no job \"nosuch\""},
    {"shoal rm $(shoal submit sleep 60)", "is not over"},
    {"shoal run --skip-done $(shoal submit echo ::: a) ls ::: a", "another command"},
    {"shoal fault heal", "--allow-faults"},
};

START_TEST(a_mistake_gets_a_clear_error)
{
    pool_start(1, "--slots 2 --gpus 0");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        shell_result result = shell("shoal() { timeout 20 shoal \"$@\"; }; %s", refusals[i].script);
        ck_assert_msg(result.status == 255 && strstr(result.err, refusals[i].said),
                      "%s: status %d, %s", refusals[i].script, result.status, result.err);
    }
    shell_ok("[ ! -e pwned ]");
}
END_TEST

START_TEST(a_store_of_a_later_format_is_refused_and_left_as_it_is)
{
    /* SQLite keeps the user version in bytes 60 to 63. */
    shell_ok("shoal run true && shoal down && printf '\\2' | dd of=a0/store.db bs=1 seek=63 "
             "conv=notrunc && cp a0/store.db before");
    assert_contains(shell("shoal up").err, "has format 2");
    shell_ok("cmp before a0/store.db");
}
END_TEST

START_TEST(every_command_has_help_with_an_example)
{
    assert_contains(shell_ok("shoal --version"), SHOAL_VERSION);
    shell_ok(
        "for c in $(shoal --help | sed -n '/^Usage/,/^Examples/s/^  \\([a-z]*\\) .*/\\1/p'); do "
        "shoal $c --help | grep -q ^Example || exit; n=$((n + 1)); done; [ $n -ge 18 ]");
}
END_TEST

START_TEST(an_agent_with_another_key_gets_nothing_in_or_out)
{
    pool_start(1, "--slots 1");
    shell_ok("shoal keygen other.key");
    pool_start_agent(1, "--slots 1 --key other.key");
    shell_until("grep 'another key' a1.log");
    assert_contains(shell("shoal peers --dir a1").err, "another key");
    ck_assert_str_eq(shell_ok("for a in a0 a1; do shoal peers --dir $a --json | jq length; done"),
                     "1\n1\n");
    ck_assert_str_eq(shell_ok("shoal run --array 1-20 'echo $SHOAL_AGENT; : {}' | sort -u"),
                     "a0\n");
}
END_TEST

/* Returns the monitor's first word on the handshake. */
static int try_handshake(const char *address, const uint8_t *server_key, zcert_t *own)
{
    zsock_t *caller = zsock_new(ZMQ_DEALER);
    zmq_socket_monitor(zsock_resolve(caller), "inproc://monitor",
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL);
    zsock_t *monitor = zsock_new_pair(">inproc://monitor");
    if (own) {
        zcert_apply(own, caller);
        zsock_set_curve_serverkey_bin(caller, server_key);
    }
    zsock_connect(caller, "tcp://%s", address);
    zframe_t *event = zframe_recv(monitor);
    int kind = *(uint16_t *)(void *)zframe_data(event);
    zframe_destroy(&event);
    zmq_socket_monitor(zsock_resolve(caller), NULL, 0);
    zsock_destroy(&monitor);
    zsock_destroy(&caller);
    zcert_destroy(&own);
    return kind;
}

START_TEST(knowing_the_pools_public_key_is_not_enough)
{
    pool_start(1, "--slots 1");
    const char *address = shell_ok("shoal peers --json | jq -j '.[0].address'");
    pool_key key;
    uint8_t public[32];
    ck_assert(key_load("pool.key", &key, NULL) && crypto_scalarmult_base(public, key.secret) == 0);
    zcert_t *certificates[] = {zcert_new_from(public, key.secret), zcert_new(), NULL};
    for (int i = 0; i < 3; i++)
        if (i != _i)
            zcert_destroy(&certificates[i]);
    ck_assert_int_eq(
        try_handshake(address, public, certificates[_i]) == ZMQ_EVENT_HANDSHAKE_SUCCEEDED, _i == 0);
    zsys_shutdown();
}
END_TEST

START_TEST(state_is_private_and_the_agent_listens_on_loopback)
{
    shell_ok("umask 022; shoal run true");
    ck_assert_str_eq(shell_ok("find a0 -perm /077"), "");
    assert_contains(shell_ok("shoal peers"), "127.0.0.1:");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_test(tests, a_mistake_gets_a_clear_error);
    tcase_add_test(tests, a_store_of_a_later_format_is_refused_and_left_as_it_is);
    tcase_add_test(tests, every_command_has_help_with_an_example);
    tcase_add_test(tests, an_agent_with_another_key_gets_nothing_in_or_out);
    tcase_add_loop_test(tests, knowing_the_pools_public_key_is_not_enough, 0, 3);
    tcase_add_test(tests, state_is_private_and_the_agent_listens_on_loopback);
}
