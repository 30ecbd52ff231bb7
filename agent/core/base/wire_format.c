/* An unpacked message lives in one arena: a chain of blocks, with the message at the start of the
 * first. That makes unpacking quick, freeing trivial, and the total easy to cap. */
#include "core/base/wire_format.h"

#include "core/base/limits.h"

#include <math.h>
#include <mesh.pb-c.h>
#include <stddef.h>

/* Honest messages grow less than twentyfold; a run of empty submessages grows far more. */
#define MAX_GROWTH 48
#define SLACK_BYTES 16384
#define MAX_NUMBER (UINT64_C(1) << 60)

typedef struct block {
    struct block *next;
    uint64_t data[];
} block;

typedef struct {
    block *first;
    block *last;
    size_t used;
    size_t size;
    size_t next_size;
    size_t allowance;
    bool trusted; /* the bytes are this program's own */
} arena;

static void *arena_alloc(void *data, size_t size)
{
    arena *self = data;
    size = (size + 7) & ~(size_t)7;
    if (size > self->allowance)
        return NULL;
    self->allowance -= size;
    if (!self->last || size > self->size - self->used) {
        self->size = MAX(size, self->next_size);
        block *fresh = g_malloc(sizeof(block) + self->size);
        fresh->next = NULL;
        *(self->last ? &self->last->next : &self->first) = fresh;
        self->last = fresh;
        self->used = 0;
    }
    self->used += size;
    return (char *)self->last->data + self->used - size;
}

static void arena_keep(void *data G_GNUC_UNUSED, void *pointer G_GNUC_UNUSED)
{
}

static void free_blocks(block *first)
{
    for (block *next = NULL; first; first = next) {
        next = first->next;
        g_free(first);
    }
}

static bool vet_message(ProtobufCMessage *message, arena *memory);

static bool vet_submessage(const ProtobufCMessageDescriptor *type, ProtobufCMessage **slot,
                           arena *memory)
{
    if (!*slot) {
        *slot = arena_alloc(memory, type->sizeof_message);
        if (!*slot)
            return false;
        protobuf_c_message_init(type, *slot);
    }
    return vet_message(*slot, memory);
}

static bool vet_value(const ProtobufCFieldDescriptor *field, void *value, arena *memory)
{
    if (memory->trusted && field->type != PROTOBUF_C_TYPE_MESSAGE)
        return true;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return vet_submessage(field->descriptor, value, memory);
    case PROTOBUF_C_TYPE_ENUM:
        return protobuf_c_enum_descriptor_get_value(field->descriptor, *(int *)value);
    case PROTOBUF_C_TYPE_FLOAT:
        return isfinite(*(float *)value) && *(float *)value >= 0;
    case PROTOBUF_C_TYPE_DOUBLE:
        return isfinite(*(double *)value) && *(double *)value >= 0;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        return *(uint64_t *)value < MAX_NUMBER;
    default:
        return true;
    }
}

static bool vet_field(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                      arena *memory)
{
    void *value = G_STRUCT_MEMBER_P(message, field->offset);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) != field->id ||
               vet_value(field, value, memory);
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return vet_value(field, value, memory);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
        return true;
    for (size_t i = 0; i < G_STRUCT_MEMBER(size_t, message, field->quantifier_offset); i++)
        if (!vet_message((*(ProtobufCMessage ***)value)[i], memory))
            return false;
    return true;
}

static bool vet_message(ProtobufCMessage *message, arena *memory)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++)
        if (!vet_field(message, &message->descriptor->fields[i], memory))
            return false;
    return true;
}

static void *unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length,
                    bool trusted)
{
    arena memory = {.next_size = 2 * (length + type->sizeof_message),
                    .allowance = trusted ? SIZE_MAX : SLACK_BYTES + MAX_GROWTH * length,
                    .trusted = trusted};
    ProtobufCAllocator allocator = {
        .alloc = arena_alloc, .free = arena_keep, .allocator_data = &memory};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, length, bytes);
    if (!message || !vet_message(message, &memory)) {
        free_blocks(memory.first);
        return NULL;
    }
    g_assert((void *)message == memory.first->data);
    return message;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length)
{
    if (type == &message__descriptor && length > MAX_MESSAGE_BYTES)
        return NULL;
    return unpack(type, length ? bytes : "", length, false);
}

void *wire_unpack_bytes(const ProtobufCMessageDescriptor *type, GBytes *bytes)
{
    return wire_unpack(type, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *wire_pack(const void *message)
{
    size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *bytes = g_malloc(length + 1);
    protobuf_c_message_pack(message, bytes);
    return g_bytes_new_take(bytes, length);
}

void *wire_copy(const void *message)
{
    g_autoptr(GBytes) bytes = wire_pack(message);
    ProtobufCBinaryData packed = wire_view(bytes);
    void *copy =
        unpack(((const ProtobufCMessage *)message)->descriptor, packed.data, packed.len, true);
    g_assert(copy);
    return copy;
}

void wire_free(void *message)
{
    if (message)
        free_blocks((block *)((char *)message - offsetof(block, data)));
}

void wire_set_body(void *message, const void *body)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)message)->descriptor;
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
            field->descriptor == ((const ProtobufCMessage *)body)->descriptor) {
            G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) = field->id;
            G_STRUCT_MEMBER(const void *, message, field->offset) = body;
            return;
        }
    }
    g_assert_not_reached();
}

char *wire_text(ProtobufCBinaryData bytes)
{
    return g_strndup(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

bool wire_has_id(const uint64_t *ids, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}
