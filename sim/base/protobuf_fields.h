/* The values in a field of any protobuf message, for code that knows no schema. */
#pragma once

#include <protobuf-c/protobuf-c.h>

typedef struct {
    char *at;
    size_t count; /* 0 for an arm of a oneof that is not the chosen one */
    size_t size;  /* of each */
} field_values;

field_values field_values_of(const ProtobufCMessage *message,
                             const ProtobufCFieldDescriptor *field);
