/* Packing and unpacking protobuf-c messages, safely. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

GBytes *wire_pack(const void *message);

/* NULL if the bytes are malformed, would take far more memory than their length, or hold an
 * unknown enum value, a negative or infinite float, or a number large enough to overflow a sum; or
 * if they are a Message of more than MAX_MESSAGE_BYTES. Every submessage outside a oneof is present
 * in the result, if only as its default. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length);
void *wire_unpack_bytes(const ProtobufCMessageDescriptor *type, GBytes *bytes);
void *wire_copy(const void *message);

/* Frees what wire_unpack or wire_copy returned. */
void wire_free(void *message);

static inline void wire_cleanup(void *variable)
{
    wire_free(*(void **)variable);
}

/* Declares a pointer that is freed when it goes out of scope. */
#define wire_auto __attribute__((cleanup(wire_cleanup)))

/* Makes `body` the oneof of `message`, choosing the arm by its type. `body` is borrowed. */
void wire_set_body(void *message, const void *body);

static inline ProtobufCBinaryData wire_view(GBytes *bytes)
{
    return (ProtobufCBinaryData){.len = g_bytes_get_size(bytes),
                                 .data = (uint8_t *)g_bytes_get_data(bytes, NULL)};
}

static inline ProtobufCBinaryData wire_view_text(const char *text)
{
    return (ProtobufCBinaryData){.len = strlen(text), .data = (uint8_t *)text};
}

/* A NUL-terminated copy, for g_free. */
char *wire_text(ProtobufCBinaryData bytes);

bool wire_has_id(const uint64_t *ids, size_t count, uint64_t id);
