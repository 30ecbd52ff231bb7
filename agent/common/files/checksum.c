#include "common/files/checksum.h"

#include "common/files/content_digest.h"
#include "core/base/rng.h"

#include <glib.h>

/* Poly1305 is libsodium's fastest hash. With a key that everyone knows it stops no forger, and need
 * not: the checksum only has to show damage on a disk. */
static const uint8_t key[] = "Shoal's checksum of long output.";
G_STATIC_ASSERT(sizeof key == crypto_onetimeauth_KEYBYTES + 1);

static uint64_t end_chunk(const checksum *self)
{
    crypto_onetimeauth_state chunk = self->chunk;
    uint64_t tag[crypto_onetimeauth_BYTES / sizeof(uint64_t)];
    crypto_onetimeauth_final(&chunk, (uint8_t *)tag);
    return rng_mix(rng_mix(self->sum ^ GUINT64_FROM_LE(tag[0])) ^ GUINT64_FROM_LE(tag[1]));
}

void checksum_add(checksum *self, const void *bytes, size_t length)
{
    digest_prepare();
    for (const uint8_t *at = bytes, *end = at + length; at < end;) {
        size_t filled = self->size_bytes % CHUNK_BYTES;
        size_t taken = MIN((size_t)(end - at), CHUNK_BYTES - filled);
        if (!filled)
            crypto_onetimeauth_init(&self->chunk, key);
        crypto_onetimeauth_update(&self->chunk, at, taken);
        self->size_bytes += taken;
        at += taken;
        if (filled + taken == CHUNK_BYTES)
            self->sum = end_chunk(self);
    }
}

uint64_t checksum_value(const checksum *self)
{
    return (self->size_bytes % CHUNK_BYTES ? end_chunk(self) : self->sum) | 1;
}
