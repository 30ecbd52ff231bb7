/* The checksum of long output. It is made from the checksums of the chunks, so a reader that has
 * checked the whole output once can then check each chunk as it is read. Stored results hold such
 * checksums, so the algorithm cannot change. */
#pragma once

#include <sodium.h>
#include <stdint.h>

#define CHUNK_BYTES (1024 * 1024)

/* All zero for no bytes. */
typedef struct {
    crypto_onetimeauth_state chunk; /* the last chunk, while it is incomplete */
    uint64_t size_bytes;
    uint64_t sum; /* of the complete chunks */
} checksum;

void checksum_add(checksum *self, const void *bytes, size_t length);

/* Never 0, which in a result stands for no checksum. */
uint64_t checksum_value(const checksum *self);
