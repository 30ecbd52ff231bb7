#include "sim/base/protobuf_fields.h"

#include <glib.h>

static size_t size_of(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_MESSAGE:
    case PROTOBUF_C_TYPE_STRING:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

field_values field_values_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    field_values values = {
        .at = G_STRUCT_MEMBER_P(message, field->offset), .count = 1, .size = size_of(field->type)};
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        values.count = G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id;
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        values.count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        values.at = G_STRUCT_MEMBER(char *, message, field->offset);
    }
    return values;
}
