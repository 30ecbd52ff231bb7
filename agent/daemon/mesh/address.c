#include "daemon/mesh/address.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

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

static char *spell(const struct sockaddr *address, const char *port)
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
    if (failure) {
        error_set(error, "\"%s\" is not a usable HOST:PORT: %s", text,
                  failure == EAI_SERVICE ? "a port is a number up to 65535"
                                         : gai_strerror(failure));
        return NULL;
    }
    const addrinfo *chosen = found; /* IPv4 if the host has it, so that both ends agree */
    while (chosen && chosen->ai_family != AF_INET)
        chosen = chosen->ai_next;
    return spell((chosen ? chosen : found)->ai_addr, port_of(text) ? port_of(text) : DEFAULT_PORT);
}

bool address_is_numeric(const char *address)
{
    g_autoptr(addrinfo) found = NULL;
    return port_of(address) && look_up(address, AI_NUMERICHOST, &found) == 0;
}

/* Connecting a datagram socket sends nothing, but picks the route. */
static char *leading_to(const char *peer, const char *port)
{
    g_autoptr(addrinfo) found = NULL;
    if (!peer || look_up(peer, AI_NUMERICHOST, &found) != 0)
        return NULL;
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    int probe = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool routed = connect(probe, found->ai_addr, found->ai_addrlen) == 0 &&
                  getsockname(probe, (struct sockaddr *)&own, &size) == 0;
    close(probe);
    return routed ? spell((struct sockaddr *)&own, port) : NULL;
}

static char *first_outward(const char *port)
{
    struct ifaddrs *interfaces = NULL;
    char *found = NULL;
    getifaddrs(&interfaces);
    for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
            found = spell(each->ifa_addr, port);
    freeifaddrs(interfaces);
    return found ? found : g_strconcat("127.0.0.1:", port, NULL);
}

char *address_to_advertise(const char *listening, const char *peer)
{
    if (!g_str_has_prefix(listening, "0.0.0.0:") && !g_str_has_prefix(listening, "[::]:"))
        return g_strdup(listening);
    char *routed = leading_to(peer, port_of(listening));
    return routed ? routed : first_outward(port_of(listening));
}
