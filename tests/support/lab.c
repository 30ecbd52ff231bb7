#include "tests/support/lab.h"

#include "common/paths.h"

#include <check.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* scripts/test unpacks the two there. */
#define WITH_TOOLS                                                          \
    "PATH='" PLAIN_DIR "/tools/usr/sbin:" PLAIN_DIR "/tools/bin:" PLAIN_DIR \
    "/tools/usr/bin':$PATH:/usr/sbin; "

static GPid lab;
static GStringChunk *scripts;

static bool has(const char *what, const char *script)
{
    int status = -1;
    g_spawn_sync(NULL, (char *[]){"bash", "-c", (char *)script, NULL}, NULL,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status,
                 NULL);
    if (status != 0)
        printf("skipped: the tests across hosts need %s\n", what);
    return status == 0;
}

bool lab_is_possible(void)
{
    return has("ssh, sshd, busybox, ip and nft", WITH_TOOLS "type ssh sshd busybox ip nft") &&
           has("a build without sanitizers in " PLAIN_DIR,
               "test -x '" PLAIN_DIR "/libexec/shoal/shoal-launcher'") &&
           has("namespaces, which an ordinary user may not make here", WITH_TOOLS
               "((EUID)) || as='setpriv --reuid 65534 --regid 65534 --clear-groups'; "
               "$as unshare -rnmpf --mount-proc ip link add name v0 type veth peer name v1");
}

char *lab_find_sftp_server(void)
{
    return program_find("sftp-server",
                        PLAIN_DIR "/tools/usr/lib/openssh:/usr/lib/openssh:/usr/libexec/openssh",
                        "/");
}

static void die_with_test(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* All is copied in, since the lab's user may be unable to read the checkout. */
void lab_enter(void)
{
    shell_enter();
    scripts = g_string_chunk_new(0);
    shell_ok(
        WITH_TOOLS
        "mkdir tools && cp $(type -P sshd busybox) tools && cp '%s/tests/support/lab' . && "
        "take() { mkdir -p $2/bin && cp \"$1/bin/shoal\" $2/bin && cp -r \"$1/libexec\" $2; } && "
        "take '%s/..' built && take '%s' plain",
        SOURCE_DIR, BIN_DIR, PLAIN_DIR);
    ck_assert(g_spawn_async(NULL, (char *[]){"./lab", "open", NULL}, NULL,
                            G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL, &lab, NULL));
    shell_until("[ -e open ] || { cat switch.log; false; }");
    lab_boot("laptop");
}

void lab_boot(const char *hosts)
{
    shell_ok("for host in %s; do ./lab boot $host || exit; done", hosts);
}

void lab_leave(void)
{
    shell("kill -KILL $(pgrep -P %d); find . -name agent.log -exec cat {} + >&2", lab);
    waitpid(lab, NULL, 0);
    g_string_chunk_free(scripts);
    shell_leave();
}

static const char *wrap(const char *role, const char *host, const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *whole = g_strjoin(" ", "./lab", role, host, quoted, NULL);
    return g_string_chunk_insert(scripts, whole);
}

const char *lab_on(const char *host, const char *script)
{
    return wrap("on", host, script);
}

const char *lab_admin(const char *host, const char *script)
{
    return wrap("admin", host, script);
}
