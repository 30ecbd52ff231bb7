/* The libFuzzer target. An input is a run of letters to deliver during the scene, each a header and
 * a message. New ones are drawn from the scene's own traffic, so they have the ids, terms and
 * indexes that the agents expect, and are then changed by the field or by the byte. */
#include "tests/fuzz/forge.h"
#include "tests/fuzz/scene.h"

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
    GArray *letters = letters_new();
    for (header next; size >= sizeof next;) {
        memcpy(&next, data, sizeof next);
        size_t length = MIN(next.length, size - sizeof next);
        letter found = {next.at_ms, (uint8_t)next.to, g_bytes_new(data + sizeof next, length)};
        g_array_append_val(letters, found);
        data += sizeof next + length;
        size -= sizeof next + length;
    }
    return letters;
}

static size_t encode(const GArray *letters, uint8_t *data, size_t most)
{
    size_t size = 0;
    for (guint i = letters->len; i-- > 0;) {
        const letter *each = &g_array_index(letters, letter, i);
        ProtobufCBinaryData body = wire_view(each->bytes);
        if (!body.len || size + sizeof(header) + body.len > most)
            continue;
        memcpy(data + size, &(header){each->at_ms, (uint16_t)body.len, each->to}, sizeof(header));
        memcpy(data + size + sizeof(header), body.data, body.len);
        size += sizeof(header) + body.len;
    }
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) forged = decode(data, size);
    scene_play(forged, NULL);
    return 0;
}

static letter draw_real_letter(rng *random)
{
    static GArray *traffic;
    if (!traffic) {
        g_autoptr(GArray) none = letters_new();
        scene_play(none, traffic = letters_new());
    }
    letter drawn = g_array_index(traffic, letter, rng_below(random, traffic->len));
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

static void change(letter *subject, rng *random)
{
    GBytes *changed = rng_chance(random, 0.85)
                          ? forge(&message__descriptor, wire_view(subject->bytes), random)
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
    rng random = {seed};
    g_autoptr(GArray) letters = decode(data, size);
    while (letters->len && rng_chance(&random, 0.7))
        g_array_remove_index(letters, rng_below(&random, letters->len));
    for (uint32_t changes = 1 + rng_below(&random, 48); changes > 0; changes--) {
        if (!letters->len || rng_chance(&random, 0.4)) {
            letter fresh = draw_real_letter(&random);
            g_array_append_val(letters, fresh);
        }
        guint chosen =
            rng_chance(&random, 0.8) ? letters->len - 1 : rng_below(&random, letters->len);
        change(&g_array_index(letters, letter, chosen), &random);
    }
    return encode(letters, data, most);
}
