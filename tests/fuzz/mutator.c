#include "tests/fuzz/mutator.h"

#include "core/base/limits.h"
#include "sim/base/protobuf_fields.h"

#include <mesh.pb-c.h>

typedef struct {
    ProtobufCMessage *message;
    const ProtobufCFieldDescriptor *field;
    void *value; /* NULL for the length of a repeated field */
} place;

static void list_places(GArray *places, ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        field_values values = field_values_of(message, field);
        if (field->label == PROTOBUF_C_LABEL_REPEATED && values.count)
            g_array_append_vals(places, &(place){.message = message, .field = field, .value = NULL},
                                1);
        for (size_t j = 0; j < values.count; j++) {
            void *value = values.at + j * values.size;
            if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                list_places(places, *(ProtobufCMessage **)value);
            else
                g_array_append_vals(
                    places, &(place){.message = message, .field = field, .value = value}, 1);
        }
    }
}

static uint64_t bend(uint64_t number, rng *random)
{
    static const uint64_t edges[] = {
        0, 1, 2, 3, MAX_TASKS, INT32_MAX, UINT32_MAX, UINT64_C(1) << 32, (UINT64_C(1) << 60) - 1};
    switch (rng_below(random, 4)) {
    case 0:
        return edges[rng_below(random, G_N_ELEMENTS(edges))];
    case 1:
        return number ^ UINT64_C(1) << rng_below(random, 60);
    default:
        return number + rng_below(random, 9) - 4;
    }
}

/* What a field of bytes holds, if that is a message. */
static const ProtobufCMessageDescriptor *type_within(const ProtobufCMessage *message)
{
    if (message->descriptor == &entry__descriptor)
        return &record__descriptor;
    if (message->descriptor != &item__descriptor)
        return NULL;
    return ((const Item *)message)->item_kind == ITEM_KIND__JOB ? &job_state__descriptor
                                                                : &result__descriptor;
}

/* Returns what the field now borrows, if anything. */
static GBytes *bend_bytes(place chosen, rng *random)
{
    ProtobufCBinaryData *data = chosen.value;
    const ProtobufCMessageDescriptor *type = type_within(chosen.message);
    GBytes *inner = type ? mutate_message(type, *data, random) : NULL;
    if (inner)
        *data = wire_view(inner);
    else
        data->len /= 2;
    return inner;
}

/* An id is mostly swapped for another in the message, which the receiver is likely to know. */
static void bend_number(const GArray *places, place chosen, rng *random)
{
    size_t size = field_values_of(chosen.message, chosen.field).size;
    uint64_t number = 0;
    memcpy(&number, chosen.value, size);
    number = bend(number, random);
    for (int i = 0; chosen.field->type == PROTOBUF_C_TYPE_FIXED64 && i < 8; i++) {
        place other = g_array_index(places, place, rng_below(random, places->len));
        if (other.value && other.field->type == PROTOBUF_C_TYPE_FIXED64)
            number = *(uint64_t *)other.value;
    }
    memcpy(chosen.value, &number, size);
}

/* The envelope and the load are in every message, and would get most of the changes. */
static place choose(const GArray *places, rng *random)
{
    place chosen = {0};
    for (int i = 0; i < 4; i++) {
        chosen = g_array_index(places, place, rng_below(random, places->len));
        if (chosen.message->descriptor != &load__descriptor &&
            chosen.message->descriptor != &message__descriptor)
            break;
    }
    return chosen;
}

GBytes *mutate_message(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes,
                       rng *random)
{
    wire_auto ProtobufCMessage *message = wire_unpack(type, bytes.data, bytes.len);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(place));
    if (message)
        list_places(places, message);
    if (!places->len)
        return NULL;
    place chosen = choose(places, random);
    GBytes *borrowed = NULL;
    if (!chosen.value)
        G_STRUCT_MEMBER(size_t, chosen.message, chosen.field->quantifier_offset)--;
    else if (chosen.field->type == PROTOBUF_C_TYPE_BYTES)
        borrowed = bend_bytes(chosen, random);
    else if (chosen.field->type == PROTOBUF_C_TYPE_STRING)
        *(const char **)chosen.value = rng_chance(random, 0.5) ? "a1" : "%s\xff";
    else
        bend_number(places, chosen, random);
    GBytes *forged = wire_pack(message);
    g_bytes_unref(borrowed);
    return forged;
}
