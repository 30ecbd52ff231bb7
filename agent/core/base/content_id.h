/* The hash and size that name a stored input, as a plain value. */
#pragma once

#include <files.pb-c.h>
#include <stdbool.h>
#include <stdint.h>

#define DIGEST_BYTES 32

typedef struct {
    union {
        uint64_t id; /* The first 8 bytes of the hash, used as a table key. */
        uint8_t digest[DIGEST_BYTES];
    };
    uint64_t size_bytes;
} content_id;

/* A digest of another length gives a name that no content has. */
content_id content_id_of(const ContentId *message);

bool content_id_equal(const content_id *left, const content_id *right);

/* Borrows the digest. */
ContentId content_id_lend(const content_id *self);
