/* Listens on loopback and prints the port. At SIGTERM it exits, with 0 only if no one connected. */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);

    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (server < 0 || bind(server, (struct sockaddr *)&address, size) != 0 ||
        listen(server, 8) != 0 || getsockname(server, (struct sockaddr *)&address, &size) != 0) {
        perror("watch_port");
        return 2;
    }
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    int received = 0;
    sigwait(&stop, &received);
    return poll(&(struct pollfd){.fd = server, .events = POLLIN}, 1, 0) == 0 ? 0 : 1;
}
