#include "daemon/mesh/address.h"

#include "common/clock.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

/* Short enough that a relayed call that probes does not time out. */
#define PROBE_MS 800

typedef struct addrinfo addrinfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(addrinfo, freeaddrinfo)

static const char *port_of(const char *text)
{
    const char *colon = strrchr(text, ':');
    return colon && !strchr(colon, ']') ? colon + 1 : NULL;
}

static int look_up(const char *text, int flags, addrinfo **found)
{
    const char *port = port_of(text);
    g_autofree char *host = g_strndup(text, port ? (size_t)(port - 1 - text) : strlen(text));
    if (port && !g_ascii_string_to_unsigned(port, 10, 0, 65535, NULL, NULL))
        return EAI_SERVICE;
    addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    return getaddrinfo(g_strstrip(g_strdelimit(host, "[]", ' ')), port ? port : DEFAULT_PORT,
                       &hints, found);
}

static char *format_address(const struct sockaddr *address, const char *port)
{
    char host[NI_MAXHOST] = "";
    getnameinfo(address, sizeof(struct sockaddr_storage), host, sizeof host, NULL, 0,
                NI_NUMERICHOST);
    return g_strdup_printf(address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

char *address_resolve(const char *text, GError **error)
{
    g_autoptr(addrinfo) found = NULL;
    int failure = look_up(text, 0, &found);
    if (failure || !found) {
        error_set(error, "\"%s\" is not a usable HOST:PORT: %s", text,
                  failure == EAI_SERVICE ? "a port is a number up to 65535"
                                         : gai_strerror(failure));
        return NULL;
    }
    const addrinfo *chosen = found; /* IPv4 if the host has it, so that both ends agree */
    while (chosen && chosen->ai_family != AF_INET)
        chosen = chosen->ai_next;
    return format_address((chosen ? chosen : found)->ai_addr,
                          port_of(text) ? port_of(text) : DEFAULT_PORT);
}

bool address_is_numeric(const char *address)
{
    g_autoptr(addrinfo) found = NULL;
    return port_of(address) && look_up(address, AI_NUMERICHOST, &found) == 0;
}

bool address_is_wildcard(const char *address)
{
    return g_str_has_prefix(address, "0.0.0.0:") || g_str_has_prefix(address, "[::]:");
}

/* Returns the socket, or -1 if the connection fails at once. */
static int start_dialling(const char *address)
{
    g_autoptr(addrinfo) found = NULL;
    if (look_up(address, AI_NUMERICHOST, &found) != 0)
        return -1;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, found->ai_addr, found->ai_addrlen) == 0 || errno == EINPROGRESS)
        return fd;
    close(fd);
    return -1;
}

void address_probe(const char *const *addresses, size_t count, bool *taken)
{
    g_autofree struct pollfd *sockets = g_new(struct pollfd, count);
    for (size_t i = 0; i < count; i++)
        sockets[i] =
            (struct pollfd){.fd = start_dialling(addresses[i]), .events = POLLOUT, .revents = 0};
    int64_t until_us = clock_now_us() + PROBE_MS * MS;
    for (size_t i = 0; i < count; i++) {
        taken[i] = sockets[i].fd >= 0 &&
                   poll(&sockets[i], 1, clock_timeout_ms(until_us, PROBE_MS)) > 0 &&
                   sockets[i].revents == POLLOUT;
        if (sockets[i].fd >= 0)
            close(sockets[i].fd);
    }
}

char *address_resolve_peer(const char *text, GError **error)
{
    g_autofree char *usual = address_resolve(text, error);
    g_autoptr(addrinfo) found = NULL;
    if (!usual || look_up(text, 0, &found) != 0 || !found->ai_next)
        return g_steal_pointer(&usual);
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(choices, g_strdup(usual));
    for (const addrinfo *each = found; each; each = each->ai_next)
        g_ptr_array_add(choices, format_address(each->ai_addr, port_of(usual)));
    g_autofree bool *taken = g_new(bool, choices->len);
    address_probe((const char *const *)choices->pdata, choices->len, taken);
    for (guint i = 0; i < choices->len; i++)
        if (taken[i])
            return g_strdup(choices->pdata[i]);
    return g_steal_pointer(&usual);
}

/* Connecting a datagram socket sends nothing, but picks the route. */
static char *leading_to(const char *peer, const char *port)
{
    g_autoptr(addrinfo) found = NULL;
    if (!peer || look_up(peer, AI_NUMERICHOST, &found) != 0)
        return NULL;
    struct sockaddr_storage own = {0};
    socklen_t size = sizeof own;
    int probe = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool routed = connect(probe, found->ai_addr, found->ai_addrlen) == 0 &&
                  getsockname(probe, (struct sockaddr *)&own, &size) == 0;
    close(probe);
    return routed ? format_address((struct sockaddr *)&own, port) : NULL;
}

char *address_facing(const char *listening, const char *peer)
{
    g_autofree char *own = leading_to(peer, port_of(listening));
    bool is_here = own && (g_str_has_prefix(own, "127.") ||
                           strncmp(own, peer, (size_t)(port_of(own) - own)) == 0);
    bool can_listen = own && (own[0] != '[' || listening[0] == '[');
    return can_listen && !is_here ? g_steal_pointer(&own) : NULL;
}

static char *first_outward(const char *port)
{
    struct ifaddrs *interfaces = NULL;
    char *found = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            found = format_address(each->ifa_addr, port);
    freeifaddrs(interfaces);
    return found ? found : g_strconcat("127.0.0.1:", port, NULL);
}

char *address_to_advertise(const char *listening, const char *peer)
{
    if (!address_is_wildcard(listening))
        return g_strdup(listening);
    char *routed = leading_to(peer, port_of(listening));
    return routed ? routed : first_outward(port_of(listening));
}
