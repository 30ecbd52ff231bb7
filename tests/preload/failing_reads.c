/* For LD_PRELOAD: makes reads of an agent's store fail.
 *
 * $FAILING_READS names a file that holds "ERRNO PASSED FAILED". So many reads pass, and then so
 * many fail with that errno. The file counts down, so a test can see that they have. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_store(int file)
{
    char link[64];
    char path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/store.db");
}

/* 0 if this read is to pass. */
static int next_error(void)
{
    const char *path = getenv("FAILING_READS");
    FILE *spec = path ? fopen(path, "r+e") : NULL;
    int error = 0, passed = 0, failed = 0;
    if (!spec)
        return 0;
    if (fscanf(spec, "%d %d %d", &error, &passed, &failed) == 3 && failed > 0) {
        rewind(spec);
        fprintf(spec, "%d %9d %9d\n", error, passed ? passed - 1 : 0, passed ? failed : failed - 1);
    }
    fclose(spec);
    return !passed && failed > 0 ? error : 0;
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
    int before = errno;
    int error = is_store(fd) ? next_error() : 0;
    errno = error ? error : before;
    return error ? -1 : syscall(SYS_pread64, fd, buf, nbytes, offset);
}
