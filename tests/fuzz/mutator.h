/* Changes a message so that it still unpacks, and so reaches the handlers. */
#pragma once

#include "core/base/rng.h"
#include "core/base/wire_format.h"

/* A copy with one field changed, at any depth, and also within the records and items that it
 * carries as bytes. NULL if the bytes are no such message. */
GBytes *mutate_message(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes,
                       rng *random);
