/* Whom an agent lets through the CURVE handshake. */
#include "common/base/pool_key.h"
#include "tests/support/pool.h"
#include "tests/support/suite.h"

#include <czmq.h>
#include <sodium.h>

/* Returns the monitor's first word on the handshake. */
static int try_handshake(const char *address, const uint8_t *server_key, zcert_t *own)
{
    zsock_t *caller = zsock_new(ZMQ_DEALER);
    zmq_socket_monitor(zsock_resolve(caller), "inproc://monitor",
                       ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL);
    zsock_t *monitor = zsock_new_pair(">inproc://monitor");
    if (own) {
        zcert_apply(own, caller);
        zsock_set_curve_serverkey_bin(caller, server_key);
    }
    zsock_connect(caller, "tcp://%s", address);
    zframe_t *event = zframe_recv(monitor);
    int kind = *(uint16_t *)(void *)zframe_data(event);
    zframe_destroy(&event);
    zmq_socket_monitor(zsock_resolve(caller), NULL, 0);
    zsock_destroy(&monitor);
    zsock_destroy(&caller);
    zcert_destroy(&own);
    return kind;
}

START_TEST(knowing_the_pools_public_key_is_not_enough)
{
    pool_start();
    const char *address = pool_step("address");
    pool_key key;
    uint8_t public[32];
    ck_assert(key_load("pool.key", &key, NULL) && crypto_scalarmult_base(public, key.secret) == 0);
    zcert_t *certificates[] = {zcert_new_from(public, key.secret), zcert_new(), NULL};
    for (int i = 0; i < 3; i++)
        if (i != _i)
            zcert_destroy(&certificates[i]);
    ck_assert_int_eq(
        try_handshake(address, public, certificates[_i]) == ZMQ_EVENT_HANDSHAKE_SUCCEEDED, _i == 0);
    zsys_shutdown();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, pool_enter, pool_leave);
    tcase_add_loop_test(tests, knowing_the_pools_public_key_is_not_enough, 0, 3);
}
