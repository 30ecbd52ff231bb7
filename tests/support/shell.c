#include "tests/support/shell.h"

#include <check.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_US (30 * G_USEC_PER_SEC)
#define RETRY_US 20000

#define FORMAT_SCRIPT(script, format)                                \
    va_list arguments;                                               \
    va_start(arguments, format);                                     \
    g_autofree char *(script) = g_strdup_vprintf(format, arguments); \
    va_end(arguments)

static char *scratch;
static GPtrArray *strings;

void shell_enter(void)
{
    scratch = g_dir_make_tmp("shoal-test-XXXXXX", NULL);
    ck_assert(scratch && chdir(scratch) == 0);
    strings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_strconcat(BIN_DIR ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("XDG_CONFIG_HOME", scratch, TRUE);
}

void shell_leave(void)
{
    shell_ok("cd / && rm -rf '%s'", scratch);
    g_clear_pointer(&strings, g_ptr_array_unref);
    g_clear_pointer(&scratch, g_free);
}

static shell_result run_script(char *script)
{
    char *argv[] = {"bash", "-c", script, NULL};
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    ck_assert(
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status, NULL));
    g_ptr_array_add(strings, out);
    g_ptr_array_add(strings, err);
    ck_assert_msg(!strstr(err, "Sanitizer") && !strstr(err, "runtime error:"), "%.3000s", err);
    return (shell_result){.status =
                              WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                          .out = out,
                          .err = err};
}

shell_result shell(const char *format, ...)
{
    FORMAT_SCRIPT(script, format);
    return run_script(script);
}

static const char *expect_success(const char *script, shell_result result)
{
    ck_assert_msg(result.status == 0, "status %d from: %.800s\n%.1000s\n%.1500s", result.status,
                  script, result.out, result.err);
    return result.out;
}

const char *shell_ok(const char *format, ...)
{
    FORMAT_SCRIPT(script, format);
    return expect_success(script, run_script(script));
}

void shell_until(const char *format, ...)
{
    FORMAT_SCRIPT(script, format);
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    shell_result result = run_script(script);
    while (result.status != 0 && g_get_monotonic_time() < deadline_us) {
        g_usleep(RETRY_US);
        result = run_script(script);
    }
    expect_success(script, result);
}
