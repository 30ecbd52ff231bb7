/* hang_opens FILE: until this is killed, whoever opens the file waits, as on a dead mount. Prints a
 * line once that is so. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    signal(SIGIO, SIG_IGN);
    int file = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0 || fcntl(file, F_SETLEASE, F_WRLCK) != 0) {
        perror("hang_opens");
        return 1;
    }
    puts("ready");
    fflush(stdout);
    pause();
    return 0;
}
