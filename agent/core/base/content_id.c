#include "core/base/content_id.h"

#include <string.h>

content_id content_id_of(const ContentId *message)
{
    content_id self = {.size_bytes = message->size_bytes};
    if (message->digest.len == DIGEST_BYTES)
        memcpy(self.digest, message->digest.data, DIGEST_BYTES);
    return self;
}

bool content_id_equal(const content_id *left, const content_id *right)
{
    return left->size_bytes == right->size_bytes &&
           memcmp(left->digest, right->digest, DIGEST_BYTES) == 0;
}

ContentId content_id_lend(const content_id *self)
{
    ContentId message = CONTENT_ID__INIT;
    message.digest = (ProtobufCBinaryData){.len = DIGEST_BYTES, .data = (uint8_t *)self->digest};
    message.size_bytes = self->size_bytes;
    return message;
}
