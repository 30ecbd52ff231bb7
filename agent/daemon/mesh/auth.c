#include "daemon/mesh/auth.h"

#include <sodium.h>

/* ZMQ_ZAP_ENFORCE_DOMAIN, which 4.3 has but does not declare: with no handler, admit no one. */
#define ENFORCE_DOMAIN 93

struct auth {
    zcert_t *certificate;
    zsock_t *handler;
    loop_watch *watch;
};

static bool is_admitted(const auth *self, zframe_t *mechanism, zframe_t *key)
{
    return mechanism && key && zframe_streq(mechanism, "CURVE") &&
           zframe_size(key) == crypto_box_PUBLICKEYBYTES &&
           sodium_memcmp(zframe_data(key), zcert_public_key(self->certificate), zframe_size(key)) ==
               0;
}

/* ZAP, RFC 27: version, request id, domain, address, identity, mechanism, credentials. */
static void answer(auth *self, zmsg_t *request)
{
    zframe_t *frames[7] = {zmsg_first(request)};
    for (size_t i = 1; i < G_N_ELEMENTS(frames) && frames[i - 1]; i++)
        frames[i] = zmsg_next(request);
    if (frames[1])
        zsock_send(self->handler, "sfssss", "1.0", frames[1],
                   is_admitted(self, frames[5], frames[6]) ? "200" : "400", "", "", "");
}

static void on_request(void *data)
{
    auth *self = data;
    while (zsock_events(self->handler) & ZMQ_POLLIN) {
        zmsg_t *request = zmsg_recv(self->handler);
        if (request)
            answer(self, request);
        zmsg_destroy(&request);
    }
}

auth *auth_new(loop *loop, const pool_key *key)
{
    uint8_t public[crypto_box_PUBLICKEYBYTES];
    if (sodium_init() < 0 || crypto_scalarmult_base(public, key->secret) != 0)
        g_error("libsodium does not work");
    auth *self = g_new(auth, 1);
    self->certificate = zcert_new_from(public, key->secret);
    self->handler = zsock_new_rep("@inproc://zeromq.zap.01");
    g_assert(self->handler);
    self->watch = loop_add(loop, zsock_fd(self->handler), on_request, self);
    on_request(self); /* the descriptor signals only once the socket has been found empty */
    return self;
}

void auth_destroy(auth *self)
{
    if (!self)
        return;
    loop_remove(self->watch);
    zsock_destroy(&self->handler);
    zcert_destroy(&self->certificate);
    g_free(self);
}

void auth_guard_server(const auth *self, zsock_t *socket)
{
    zsock_set_zap_domain(socket, "shoal");
    zmq_setsockopt(zsock_resolve(socket), ENFORCE_DOMAIN, &(int){1}, sizeof(int));
    zsock_set_curve_server(socket, 1);
    zcert_apply(self->certificate, socket);
}

void auth_guard_client(const auth *self, zsock_t *socket)
{
    zcert_apply(self->certificate, socket);
    zsock_set_curve_serverkey_bin(socket, zcert_public_key(self->certificate));
}
