/* The libFuzzer target. An input is a run of letters to deliver during the scene, each a header and
 * a message. New ones are drawn from the scene's own traffic, so they have the ids, terms and
 * indexes that the agents expect, and are then changed by the field or by the byte. */
#include "tests/fuzz/fuzz_fixture.h"
#include "tests/fuzz/mutator.h"

typedef struct {
    uint16_t at_ms;
    uint16_t length;
    uint16_t to;
} header;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static GArray *decode(const uint8_t *data, size_t size)
{
    GArray *fuzz_messages = fuzz_messages_new();
    for (header next; size >= sizeof next;) {
        memcpy(&next, data, sizeof next);
        size_t length = MIN(next.length, size - sizeof next);
        fuzz_message found = {.at_ms = next.at_ms,
                              .to = (uint8_t)next.to,
                              .bytes = g_bytes_new(data + sizeof next, length)};
        g_array_append_val(fuzz_messages, found);
        data += sizeof next + length;
        size -= sizeof next + length;
    }
    return fuzz_messages;
}

static size_t encode(const GArray *fuzz_messages, uint8_t *data, size_t most)
{
    size_t size = 0;
    for (guint i = fuzz_messages->len; i-- > 0;) {
        const fuzz_message *each = &g_array_index(fuzz_messages, fuzz_message, i);
        ProtobufCBinaryData body = wire_view(each->bytes);
        if (!body.len || size + sizeof(header) + body.len > most)
            continue;
        memcpy(data + size,
               &(header){.at_ms = each->at_ms, .length = (uint16_t)body.len, .to = each->to},
               sizeof(header));
        memcpy(data + size + sizeof(header), body.data, body.len);
        size += sizeof(header) + body.len;
    }
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) forged = decode(data, size);
    fuzz_fixture_play(forged, NULL);
    return 0;
}

static fuzz_message draw_real_fuzz_message(rng *random)
{
    static GArray *traffic;
    if (!traffic) {
        g_autoptr(GArray) none = fuzz_messages_new();
        fuzz_fixture_play(none, traffic = fuzz_messages_new());
    }
    fuzz_message drawn = g_array_index(traffic, fuzz_message, rng_below(random, traffic->len));
    g_bytes_ref(drawn.bytes);
    return drawn;
}

static GBytes *garble(GBytes *bytes)
{
    GByteArray *copy = g_bytes_unref_to_array(g_bytes_ref(bytes));
    guint length = copy->len;
    g_byte_array_set_size(copy, length + 16);
    g_byte_array_set_size(copy, (guint)LLVMFuzzerMutate(copy->data, length, copy->len));
    return g_byte_array_free_to_bytes(copy);
}

static void change(fuzz_message *subject, rng *random)
{
    GBytes *changed = rng_chance(random, 0.85)
                          ? mutate_message(&message__descriptor, wire_view(subject->bytes), random)
                          : NULL;
    changed = changed ? changed : garble(subject->bytes);
    g_bytes_unref(subject->bytes);
    subject->bytes = changed;
    if (rng_chance(random, 0.1))
        subject->at_ms = (uint16_t)(subject->at_ms + rng_below(random, 500));
}

/* A scene costs as much as a thousand messages, so each input gets many changes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    rng random = {.state = seed};
    g_autoptr(GArray) fuzz_messages = decode(data, size);
    while (fuzz_messages->len && rng_chance(&random, 0.7))
        g_array_remove_index(fuzz_messages, rng_below(&random, fuzz_messages->len));
    for (uint32_t changes = 1 + rng_below(&random, 48); changes > 0; changes--) {
        if (!fuzz_messages->len || rng_chance(&random, 0.4)) {
            fuzz_message fresh = draw_real_fuzz_message(&random);
            g_array_append_val(fuzz_messages, fresh);
        }
        guint chosen = rng_chance(&random, 0.8) ? fuzz_messages->len - 1
                                                : rng_below(&random, fuzz_messages->len);
        change(&g_array_index(fuzz_messages, fuzz_message, chosen), &random);
    }
    return encode(fuzz_messages, data, most);
}
