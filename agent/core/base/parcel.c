#include "core/base/parcel.h"

#include <string.h>

parcel parcel_of(const Parcel *message)
{
    parcel self = {.size_bytes = message->size_bytes};
    if (message->digest.len == DIGEST_BYTES)
        memcpy(self.digest, message->digest.data, DIGEST_BYTES);
    return self;
}

bool parcel_equal(const parcel *left, const parcel *right)
{
    return left->size_bytes == right->size_bytes &&
           memcmp(left->digest, right->digest, DIGEST_BYTES) == 0;
}

Parcel parcel_lend(const parcel *self)
{
    Parcel message = PARCEL__INIT;
    message.digest = (ProtobufCBinaryData){.len = DIGEST_BYTES, .data = (uint8_t *)self->digest};
    message.size_bytes = self->size_bytes;
    return message;
}
