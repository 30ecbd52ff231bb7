#include "tests/support/programs.h"

#include <check.h>
#include <unistd.h>

static char *scratch;
static GPtrArray *strings;

void scratch_enter(void)
{
    scratch = g_dir_make_tmp("shoal-test-XXXXXX", NULL);
    ck_assert(scratch && chdir(scratch) == 0);
    strings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_strconcat(BIN_DIR ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("XDG_CONFIG_HOME", scratch, TRUE);
}

void scratch_leave(void)
{
    ck_assert(chdir("/") == 0);
    run_program("rm", "-rf", scratch);
    g_clear_pointer(&strings, g_ptr_array_unref);
    g_clear_pointer(&scratch, g_free);
}

const char *run_argv(const char *const *argv)
{
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    ck_assert(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err,
                           &status, NULL));
    g_ptr_array_add(strings, out);
    g_ptr_array_add(strings, err);
    ck_assert_msg(!strstr(err, "Sanitizer") && !strstr(err, "runtime error:"), "%.3000s", err);
    g_autofree char *command = g_strjoinv(" ", (char **)argv);
    ck_assert_msg(status == 0, "wait status %d from: %.800s\n%.1000s\n%.1500s", status, command,
                  out, err);
    return out;
}
