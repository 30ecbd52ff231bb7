/* For LD_PRELOAD: makes every sync take 10 ms longer, as on a spinning disk. */
#include <sys/syscall.h>
#include <unistd.h>

#define DELAY_US 10000

int fsync(int fd)
{
    usleep(DELAY_US);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}
