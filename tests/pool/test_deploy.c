/* `shoal deploy`, over real ssh, to hosts in namespaces. */
#include "tests/support/lab.h"
#include "tests/support/suite.h"

#include <stdlib.h>

#define DEPLOY "shoal deploy --from $LAB/plain --slots-here 0 "
#define ALL "ada babbage curie -- --slots 1"

#define DROP(match)                                                                             \
    "nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; }; " \
    "add rule inet wall in " match " drop'"
#define UNDROP "nft delete table inet wall"

static const char *on(const char *host, const char *script)
{
    return shell_ok("%s", lab_on(host, script));
}

static const char *laptop(const char *script)
{
    return on("laptop", script);
}

static shell_result laptop_fails(const char *script)
{
    shell_result result = shell("%s", lab_on("laptop", script));
    ck_assert_msg(result.status == 1, "status %d: %s%s", result.status, result.out, result.err);
    return result;
}

static void admin(const char *host, const char *script)
{
    shell_ok("%s", lab_admin(host, script));
}

static void await_pool(const char *names)
{
    shell_until("[ \"$(%s)\" = '%s' ]",
                lab_on("laptop", "shoal peers --json | jq -r '.[] | select(.alive and .load != "
                                 "\"silent\") | .name' | xargs"),
                names);
}

/* ssh is told to wait for the dead host for as long as the test likes. */
static void deploy_past_a_dead_host(void)
{
    admin("switch", DROP("tcp dport 2222 ip daddr 192.0.2.99"));
    laptop("(" DEPLOY "--ssh 'ssh -oConnectTimeout=100' dead " ALL
           "; echo status $?) >said 2>&1 &");
    shell_until(
        "[ $(grep -c ' joined at 192.0.2.' project/said) = 3 ] || { cat project/said; false; }");
    shell_ok("! grep dead project/said");
    admin("switch", UNDROP);
    shell_until("grep 'status 1' project/said");
    shell_ok("grep '^dead  *failed: ssh failed: .*refused' project/said");
    ck_assert_str_eq(shell_ok("grep reboot project/said | cut -d' ' -f1"), "curie\n");
    await_pool("ada babbage curie laptop");
}

/* Each task notes its start, and then waits for the file that it is given. */
static void write_program(void)
{
    laptop("printf '#!/bin/sh\\necho $SHOAL_TASK $SHOAL_AGENT >>starts\\n"
           "until [ -e $1 ]; do sleep .05; done\\necho $SHOAL_TASK\\n' >fit && chmod +x fit");
}

static void start_sweep_on_all_three(void)
{
    write_program();
    laptop("shoal submit --array 1-30 ./fit go {}");
    shell_until("[ \"$(cut -d' ' -f2 project/starts | sort | xargs)\" = 'ada babbage curie' ]");
}

static void finish_sweep(void)
{
    laptop("shoal wait last && shoal logs -k last | cmp - <(seq 30)");
    laptop("cut -d' ' -f1 starts | sort -n | cmp - <(seq 30)");
}

static void leave_out_a_stale_directory(void)
{
    laptop("mkdir code && cp fit code");
    admin("babbage",
          "cp -r /mnt/project/code /mnt/stale && mount --bind /mnt/stale /mnt/project/code");
    laptop("cd code && shoal submit --array 1-6 ./fit go {}");
    shell_until("%s",
                lab_on("laptop", "shoal status last 2>&1 | grep 'does not share the directory'"));
    laptop("touch code/go && shoal wait last && [ $(wc -l <code/starts) = 6 ]");
    shell_ok("! grep babbage project/code/starts && [ ! -e babbage/stale/starts ]");
    ck_assert_str_eq(laptop("shoal doctor code --json | jq -r '.[] | select(.ok or .check == "
                            "\"disk\" | not) | .agent + \" \" + .check'"),
                     "babbage directory\n");
}

/* With no command waiting, so that the deployed agent has to find its own courier. */
static void ship_between_private_homes(void)
{
    on("ada", "cd && seq 9999 >data && .local/share/shoal/*/current/bin/shoal submit --on "
              "babbage,curie --in data 'tac data >atad'");
    shell_until("seq 9999 | tac | cmp - ada/home/atad && rm ada/home/{data,atad}");
}

static void leave_out_those_without_the_program_or_the_environment(void)
{
    laptop("mkdir /mnt/env && cp fit /mnt/bin");
    on("ada", "mkdir /mnt/env && cp fit /mnt/bin");
    laptop("rm starts && PATH=/mnt/bin:$PATH shoal run --array 1-9 fit go {}");
    laptop("CONDA_PREFIX=/mnt/env shoal run --array 1-9 ./fit go {}");
    ck_assert_str_eq(laptop("cut -d' ' -f2 starts | uniq -c | xargs"), "18 ada\n");
    assert_contains(laptop("! CONDA_PREFIX=/mnt/env shoal run --on curie ./fit go 2>&1"),
                    "lacks /mnt/env");
    assert_contains(laptop("! PATH=/mnt/bin:$PATH shoal run --on babbage fit go 2>&1"),
                    "cannot find the program /mnt/bin/fit");
}

static void remove_everything(void)
{
    ck_assert_str_eq(laptop("shoal deploy --remove ada babbage curie | sort | xargs"),
                     "ada removed babbage removed curie removed\n");
    ck_assert_str_eq(shell_ok("find {ada,babbage,curie}/home bare/tmp -mindepth 1"), "");
    ck_assert_str_eq(shell_ok("cat ada/crontab"), "0 3 * * * backup\n");
    shell_ok("grep -q disable-linger babbage/systemd.log && grep -q 'disable shoal' "
             "babbage/systemd.log");
    for (const char *const *host = (const char *[]){"ada", "babbage", "curie", NULL}; *host; host++)
        shell_until("%s", lab_on(*host, "! ps -eo stat,comm | grep '^[^Z].* shoal'"));
}

START_TEST(a_lab_is_deployed_used_upgraded_in_mid_job_and_removed)
{
    lab_boot("ada babbage curie");
    deploy_past_a_dead_host();
    ck_assert_str_eq(shell_ok("find bare -name '*.so*'"), "");
    shell_ok("grep -q '^ExecStart=%%h/.local/share/shoal/%%H/boot up' "
             "babbage/home/.config/systemd/user/*.service");
    start_sweep_on_all_three();

    laptop("echo newer >>$LAB/plain/libexec/shoal/shoal-agent");
    laptop("(" DEPLOY ALL "; echo status $?) >said 2>&1 &");
    shell_until("grep 'waiting for 1 running task' project/said");
    ck_assert_str_eq(laptop("shoal peers | grep -c leaving"), "1\n");
    laptop("touch go");
    shell_until("grep status project/said");
    shell_ok("cat project/said; [ $(grep -c upgraded project/said) = 3 ] && grep 'status 0' "
             "project/said");
    finish_sweep();
    shell_ok("[ $(ls -d */home/.local/share/shoal/*/build-* | wc -l) = 3 ]");

    leave_out_a_stale_directory();
    ship_between_private_homes();
    leave_out_those_without_the_program_or_the_environment();
    remove_everything();
}
END_TEST

START_TEST(a_reboot_damage_and_a_bad_upgrade_are_survived)
{
    lab_boot("ada babbage");
    laptop(DEPLOY "ada babbage");
    shell_ok("./lab crash ada");
    lab_boot("ada");
    on("ada", "sed -n 's/^@reboot //p' /mnt/crontab | sh && shoal peers | grep ada");
    await_pool("ada babbage laptop");

    on("babbage", "shoal down && rm ~/.local/share/shoal/babbage/current/lib/shoal/libzmq*");
    ck_assert_str_eq(laptop(DEPLOY "ada babbage | sort | xargs"),
                     "ada joined at 192.0.2.2:7700, as it was babbage joined at 192.0.2.3:7700\n");

    const char *said = laptop_fails(DEPLOY "ada babbage -- --label '$(touch /mnt/home/x) '\\'").out;
    assert_contains(said, "--label takes up to");
    assert_contains(said, "left as it was");
    shell_ok("! ls */home/x");
    laptop(DEPLOY "ada babbage");
    await_pool("ada babbage laptop");

    /* As docs/security.md has it. */
    laptop("shoal run --name old echo kept");
    laptop("shoal down && key=$(shoal doctor --where)/key && rm $key && shoal keygen $key");
    assert_contains(laptop_fails(DEPLOY "ada").out, "another key");
    laptop("shoal deploy --stop ada babbage && " DEPLOY "ada babbage");
    await_pool("ada babbage laptop");
    ck_assert_str_eq(laptop("shoal logs old"), "kept\n");
}
END_TEST

START_TEST(a_host_that_cannot_join_is_told_why)
{
    lab_boot("ada babbage curie");
    admin("ada", DROP("tcp dport 7700"));
    on("babbage", "printf '#!/bin/sh\\n[ $1 = -m ] && echo vax || /bin/uname $1\\n' "
                  ">/mnt/bin/uname && chmod +x /mnt/bin/uname");
    const char *said = laptop_fails(DEPLOY "ada babbage stranger@curie").out;
    assert_contains(said, "192.0.2.2:7700 is blocked");
    assert_contains(said, "it is Linux vax");
    assert_contains(said, "Permission denied");

    on("ada", "shoal down && shoal up -- --join 192.0.2.1");
    shell_until("%s",
                lab_on("ada", "shoal peers 2>&1 | grep 'cannot dial it back at 192.0.2.2:7700'"));
    admin("ada", UNDROP);
    await_pool("ada laptop");
}
END_TEST

START_TEST(the_reachable_address_is_used_and_followed_when_it_changes)
{
    lab_boot("ada");
    laptop("shoal keygen key");
    on("ada",
       "shoal up -- --key $PWD/key --name ada --listen 0.0.0.0 && shoal peers | grep 198.51.100.2");
    laptop("shoal up -- --key $PWD/key --name laptop --listen 0.0.0.0 --join ada --slots 0");
    await_pool("ada laptop");
    admin("ada", "ip address del 192.0.2.2/24 dev wire && ip address add 192.0.2.22/24 dev wire");
    shell_until("%s", lab_on("laptop", "shoal peers | grep 192.0.2.22:7700"));
    ck_assert_str_eq(laptop("shoal run 'echo $SHOAL_AGENT'"), "ada\n");
}
END_TEST

START_TEST(ten_hosts_share_one_home_directory)
{
    laptop("shoal keygen key && shoal up -- --key $PWD/key --listen 127.0.0.1:7700 --slots 0");
    laptop("for i in $(seq 10); do unshare -ru sh -c \"hostname h$i && shoal up -- --key $PWD/key "
           "--name h$i --join 127.0.0.1 --slots 1\" & done; wait");
    await_pool("a0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10");
    ck_assert_str_eq(laptop("ls ~/.local/state/shoal | wc -l"), "11\n");
    laptop("shoal run -k echo ::: $(seq 50) | cmp - <(seq 50)");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!lab_is_possible())
        exit(EXIT_SKIPPED);
    tcase_add_checked_fixture(tests, lab_enter, lab_leave);
    tcase_add_test(tests, a_lab_is_deployed_used_upgraded_in_mid_job_and_removed);
    tcase_add_test(tests, a_reboot_damage_and_a_bad_upgrade_are_survived);
    tcase_add_test(tests, a_host_that_cannot_join_is_told_why);
    tcase_add_test(tests, the_reachable_address_is_used_and_followed_when_it_changes);
    tcase_add_test(tests, ten_hosts_share_one_home_directory);
}
