#include "core/base/limits.h"
#include "core/base/wire_format.h"
#include "tests/support/suite.h"

#include <math.h>
#include <mesh.pb-c.h>

static bool survives(const void *message)
{
    g_autoptr(GBytes) bytes = wire_pack(message);
    wire_auto void *copy =
        wire_unpack_bytes(((const ProtobufCMessage *)message)->descriptor, bytes);
    return copy;
}

START_TEST(absent_submessages_come_as_their_defaults)
{
    Transfer transfer = TRANSFER__INIT;
    transfer.grant = 7;
    Message message = MESSAGE__INIT;
    wire_set_body(&message, &transfer);
    g_autoptr(GBytes) bytes = wire_pack(&message);
    wire_auto Message *copy = wire_unpack_bytes(&message__descriptor, bytes);
    ck_assert(copy->body_case == MESSAGE__BODY_TRANSFER && copy->transfer->grant == 7);
    ck_assert(copy->load->tno == 0 && copy->transfer->spec->needs->cpus == 0);

    wire_auto Message *empty = wire_unpack(&message__descriptor, NULL, 0);
    ck_assert(empty && empty->body_case == MESSAGE__BODY__NOT_SET);
}
END_TEST

START_TEST(a_message_cut_short_is_refused)
{
    Member member = MEMBER__INIT;
    member.name = "a long enough name";
    g_autoptr(GBytes) bytes = wire_pack(&member);
    for (size_t length = 1; length < g_bytes_get_size(bytes); length++)
        ck_assert(!wire_unpack(&member__descriptor, wire_view(bytes).data, length));
}
END_TEST

START_TEST(values_that_could_do_harm_are_refused_but_can_be_copied)
{
    Member member = MEMBER__INIT;
    const float slownesses[] = {-1, INFINITY, NAN, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(slownesses); i++) {
        member.slowness = slownesses[i];
        ck_assert(survives(&member) == (i == 3));
    }
    member.health = (Health)3;
    ck_assert(!survives(&member));

    Request request = REQUEST__INIT;
    request.waited_us = -1;
    ck_assert(!survives(&request));
    request.waited_us = INT64_MAX / 2;
    ck_assert(!survives(&request));
    wire_auto Request *copy = wire_copy(&request);
    ck_assert(copy->waited_us == request.waited_us);
}
END_TEST

START_TEST(a_message_that_would_swell_in_memory_is_refused)
{
    static Result *results[10000];
    Result blank = RESULT__INIT;
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        results[i] = &blank;
    Progress progress = PROGRESS__INIT;
    progress.results = results;
    progress.n_results = G_N_ELEMENTS(results);
    ck_assert(!survives(&progress));
    blank.task = blank.attempt = 1;
    blank.trace = 1;
    ck_assert(survives(&progress));
}
END_TEST

START_TEST(an_oversized_message_is_refused)
{
    g_autofree uint8_t *zeros = g_malloc0(MAX_MESSAGE_BYTES);
    Payload payload = PAYLOAD__INIT;
    Message message = MESSAGE__INIT;
    message.payload = &payload;
    payload.rows = (ProtobufCBinaryData){.len = MAX_MESSAGE_BYTES - 100, .data = zeros};
    ck_assert(survives(&message));
    payload.rows.len = MAX_MESSAGE_BYTES;
    ck_assert(!survives(&message));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, absent_submessages_come_as_their_defaults);
    tcase_add_test(tests, a_message_cut_short_is_refused);
    tcase_add_test(tests, values_that_could_do_harm_are_refused_but_can_be_copied);
    tcase_add_test(tests, a_message_that_would_swell_in_memory_is_refused);
    tcase_add_test(tests, an_oversized_message_is_refused);
}
